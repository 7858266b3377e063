"""Dealing again all that one seat cannot see, from what it knows and a key alone."""
