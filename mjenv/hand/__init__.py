"""The shapes of hands: completeness, waits, shanten, and readings as sets."""
