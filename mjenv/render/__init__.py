"""Tables as pictures and as text."""
