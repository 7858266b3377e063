"""Chinese Classical mahjong, written with `mjenv.kit` alone."""
