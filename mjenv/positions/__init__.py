"""Positions that a user types, as states that can be played on."""
