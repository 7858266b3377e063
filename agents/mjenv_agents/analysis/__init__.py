"""Reads an observation back into tiles, and finds the shanten and ukeire after each move."""
