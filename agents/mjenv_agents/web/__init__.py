"""Pages for a browser: replays, and a table to play at."""
