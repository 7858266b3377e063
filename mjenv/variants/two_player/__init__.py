"""Two-player mahjong."""
