"""Plumbing that knows nothing of mahjong."""
