"""Kinds of tile, bonus tiles, and tiles as text."""
