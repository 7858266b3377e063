"""What a rule does to play, by agents that adapt to each of its settings."""
