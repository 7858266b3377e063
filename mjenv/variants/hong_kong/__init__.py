"""Hong Kong Old Style mahjong, written with `mjenv.kit` alone."""
