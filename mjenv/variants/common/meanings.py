"""What the patterns mean that several games share, by their usual names."""

MEANINGS = {
    "dragon_pung": "Three alike of a dragon.",
    "seat_wind": "Three alike of the player's own wind.",
    "round_wind": "Three alike of the round's wind.",
    "seat_flower": "A flower or season with the number of the player's seat.",
    "flower_set": "All four flowers, or all four seasons.",
    "all_pungs": "Every set is three or four alike.",
    "half_flush": "One suit and honours.",
    "full_flush": "One suit and nothing else.",
    "mixed_terminals": "Only ones, nines and honours.",
    "small_dragons": "Two pungs of dragons, and a pair of the third.",
    "big_dragons": "Pungs of all three dragons.",
    "small_winds": "Three pungs of winds, and a pair of the fourth.",
    "big_winds": "Pungs of all four winds.",
    "self_draw": "Won on a tile that the player drew, not on another's.",
    "concealed": "Won by self-draw, with no claimed meld.",
    "replacement": "Won on the tile taken after a kong.",
    "robbing_kong": "Won on a tile that another player was adding to a kong.",
    "last_tile": "Won by drawing the wall's last tile.",
    "last_discard": "Won on the hand's last discard.",
    "seven_pairs": "Seven pairs, in place of four sets and a pair.",
    "thirteen_wonders": "Every one, nine, wind and dragon, with one of them paired.",
    "all_honours": "Only winds and dragons.",
    "all_terminals": "Only ones and nines.",
    "all_simples": "Only tiles from 2 to 8.",
    "all_green": "Only bamboo 2, 3, 4, 6 and 8, and green dragons.",
    "nine_gates": "1112345678999 of one suit, completed by any tile of it.",
    "hidden_treasure": "Four pungs, none of them claimed.",
    "four_kongs": "Every set is a kong.",
    "kong_on_kong": "Won on the tile taken after two kongs in a row.",
    "heavenly": "The dealer's first hand was already complete.",
    "earthly": "Won on the dealer's first discard.",
    "eight_flowers": "All eight flowers and seasons, which win with any hand.",
}

FOUR_SETS = (
    "Make four sets and a pair. A set is a chow (three in a row of one suit), a pung (three alike)"
    " or a kong (four alike). On your turn, draw a tile and discard one. You may claim another's"
    " discard to finish a set or to win."
)
