"""Games as mjai events: reading, writing and replaying them."""
