"""Hands that users type or list in files, scored by the environments' own code."""
