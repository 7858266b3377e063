"""Chinese Official mahjong (MCR), and the game of the Botzone competitions."""
