"""Decisions for offline learning. Reading them needs only NumPy."""
