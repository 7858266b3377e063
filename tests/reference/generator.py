"""Random complete hands, built around themes so that rare patterns come up often."""

from collections import Counter
from collections.abc import Callable
from random import Random

from .hands import Group, Hand, count_kongs, pung_tiles
from .tiles import (
    DRAGONS,
    GREENS,
    HONOURS,
    KINDS,
    ORPHANS,
    RUNS,
    SIMPLES,
    SUITED,
    SUITS,
    TERMINALS,
    WINDS,
    nine_gates,
)


def random_hand(
    rng: Random, seven_pairs: bool, early_honours: bool = False, classical: bool = False
) -> Hand:
    """A hand with its winds and its manner of winning, but no flags or bonus tiles yet."""
    builders = {regular: 88, gates: 3, orphans: 2}
    builders |= {pairs: 8 * seven_pairs, _early_honours: 8 * early_honours}
    builders |= {_snake: 3 * classical, fifth_copy: 8 * classical}
    return hand_from(rng, builders)


def hand_from(rng: Random, builders: dict) -> Hand:
    """A hand from one of the builders, which are given with their weights."""
    [build] = rng.choices(list(builders), list(builders.values()))
    while True:
        tiles, melds = build(rng)
        hand = Hand(tiles[:-1], melds, tiles[-1], self_draw=rng.random() < 0.45)
        if max(Counter(hand.tiles).values()) <= 4:
            hand.seat_wind, hand.round_wind = rng.choice(WINDS), rng.choice(WINDS)
            return hand


def common_flags(rng: Random, hand: Hand, last_discard: bool) -> set[str]:
    """Flags for a win after the opening. `last_discard`: the last drawer gets to discard."""
    # The other three copies of a robbed tile are the declarer's.
    if not hand.self_draw and hand.tiles.count(hand.win_tile) == 1 and rng.random() < 0.15:
        return {"robbing_kong"}
    flags = set()
    if (hand.self_draw or last_discard) and rng.random() < 0.1:
        flags.add("last_tile")
    if hand.self_draw and (count_kongs(hand.melds) or hand.bonus) and rng.random() < 0.25:
        flags.add("replacement")
    return flags


def tell_replacements_apart(rng: Random, hand: Hand) -> None:
    """Keep the flag "replacement" for a kong's tile, and give a flower's its own."""
    kongs = count_kongs(hand.melds)
    if hand.self_draw and kongs and rng.random() < 0.35:  # or these wins would be too rare
        hand.flags.add("replacement")
    if "replacement" not in hand.flags:
        return
    if not kongs or (hand.bonus and rng.random() < 0.3):
        hand.flags ^= {"replacement", "flower_replacement"}
    elif kongs >= 2 and rng.random() < 0.5:
        hand.flags.add("kong_on_kong")


# Each builder returns the unmelded tiles, winning tile last, and the melds.


def regular(rng: Random) -> tuple[list[str], list[Group]]:
    return regular_from(rng, random_pool(rng), random_theme, theme_chance=0.45)


def regular_from(
    rng: Random, pool: tuple[str, ...], theme: Callable, theme_chance: float
) -> tuple[list[str], list[Group]]:
    pung_chance = rng.choice([0, 0, 0.3, 0.6, 1])
    sets, eyes = theme(rng) if rng.random() < theme_chance else ([], pool)
    eyes = [tile for tile in eyes if tile not in pung_tiles(sets)] or pool
    sets += [random_set(rng, pool, pung_chance) for _ in range(4 - len(sets))]
    if rng.random() < 0.15:  # spoil the pattern, for a near miss
        sets[rng.randrange(4)] = random_set(rng, KINDS, 0.4)
    pair = rng.choice(rng.choices([eyes, pool, KINDS], [6, 3, 1])[0])
    return lay_out(rng, sets, [pair, pair])


def gates(rng: Random) -> tuple[list[str], list[Group]]:
    suit = rng.choice(SUITS)
    tiles = [*nine_gates(suit), f"{rng.randint(1, 9)}{suit}"]
    return rng.choice([tiles, shuffled(rng, tiles)]), []


def orphans(rng: Random) -> tuple[list[str], list[Group]]:
    return shuffled(rng, [*ORPHANS, rng.choice(ORPHANS)]), []


def pairs(rng: Random) -> tuple[list[str], list[Group]]:
    return pairs_from(rng, random_pool(rng))


def pairs_from(rng: Random, pool: tuple[str, ...]) -> tuple[list[str], list[Group]]:
    return shuffled(rng, rng.sample(pool * 2, 7) * 2), []


def _early_honours(rng: Random) -> tuple[list[str], list[Group]]:
    sets = pungs(rng.choice([DRAGONS, WINDS]))
    return lay_out(rng, sets, rng.choices(random_pool(rng), k=14 - 3 * len(sets)))


def _snake(rng: Random) -> tuple[list[str], list[Group]]:
    """A wriggling snake, or a near miss with other eyes."""
    suit = rng.choice(SUITS)
    eyes, *lows = rng.choice(["236", "526", "825"])
    sets = pungs(n + suit for n in "19") + chows(n + suit for n in lows)
    eyes = eyes if rng.random() < 0.7 else rng.choice("2345678")
    return lay_out(rng, sets, [eyes + suit] * 2)


def fifth_copy(rng: Random) -> tuple[list[str], list[Group]]:
    """A two-sided wait, with all four copies of one side in the hand or its melds."""
    suit, low = rng.choice(SUITS), rng.randint(1, 6)
    run = [f"{number}{suit}" for number in range(low, low + 4)]
    taken, *middle, won = rng.choice([run, run[::-1]])
    chow = Group("chow", rng.choice([tile for tile in RUNS if taken in RUNS[tile]]))
    sets = [Group("pung", taken), random_set(rng, KINDS, 0.4)]
    if rng.random() < 0.3:  # the wait is for the eyes
        sets, waiting = [*sets, random_set(rng, KINDS, 0.4)], [taken, *middle, won]
    else:
        sets, waiting = [*sets, chow], [*middle, *[rng.choice(KINDS)] * 2]
    tiles, melds = lay_out(rng, sets, waiting)
    return [*tiles, won], melds


def random_pool(rng: Random) -> tuple[str, ...]:
    """The kinds that a hand is mostly made from."""
    suit = rng.choice(SUITS)
    one_suit = tuple(tile for tile in SUITED if tile[1] == suit)
    start = rng.randrange(5)
    narrow = one_suit[start : start + 5]  # crowded tiles split in several ways
    edges = tuple(tile for tile in SUITED if tile[0] in "123789")
    common = [KINDS, KINDS, SUITED, SIMPLES, one_suit, one_suit + HONOURS, narrow, edges]
    rare = [edges + HONOURS, HONOURS, TERMINALS, TERMINALS, ORPHANS, GREENS, GREENS]
    return rng.choice(common * 2 + rare)


def random_theme(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    """Sets that make or nearly make a pattern, and the eyes that go with them."""
    suit, low, size = rng.choice(SUITS), rng.randint(1, 7), rng.randint(2, 4)
    ladder = tuple(f"{n}{suit}" for n in range(low, min(low + 4, 10)))
    similar = tuple(f"{low}{s}" for s in SUITS)
    number = rng.randint(1, 9)
    alike = tuple(f"{number}{s}" for s in SUITS)
    outside = [f"{rng.choice('17')}{rng.choice(SUITS)}" for _ in range(4)]
    themes = [
        (pungs(rng.sample(DRAGONS, min(size, 3))), DRAGONS),
        (pungs(rng.sample(WINDS, size)), WINDS),
        (pungs(rng.sample(DRAGONS, 2)), DRAGONS),
        (pungs(rng.sample(WINDS, 3)), WINDS),
        (pungs(ladder[:size]), ladder),
        (pungs(rng.sample(alike, min(size, 3))), alike),
        (chows([ladder[0]] * size), SUITED),
        (chows(rng.sample(list(RUNS), 2) * 2), KINDS),
        (chows(similar), KINDS),
        (chows(n + suit for n in "147"), KINDS),
        (chows(outside), ORPHANS),
    ]
    return rng.choice(themes)


def random_set(rng: Random, pool: tuple[str, ...], pung_chance: float) -> Group:
    lows = [tile for tile in pool if tile in RUNS and all(t in pool for t in RUNS[tile])]
    if lows and rng.random() >= pung_chance:
        return Group("chow", rng.choice(lows))
    return Group("pung", rng.choice(pool))


def lay_out(rng: Random, sets: list[Group], loose: list[str]) -> tuple[list[str], list[Group]]:
    """Meld some of the sets and make kongs of some of the pungs."""
    meld_chance, kong_chance = rng.choice([0, 0, 0.3, 0.6, 0.9]), rng.choice([0, 0, 0, 0.3, 0.8])
    melds = []
    for group in sets:
        claimed = rng.random() < meld_chance
        if group.kind == "pung" and rng.random() < kong_chance:
            melds.append(Group("kong", group.tile, concealed=not claimed))
        elif claimed:
            melds.append(group)
        else:
            loose = [*loose, *group.tiles]
    return shuffled(rng, loose), melds


def pungs(tiles) -> list[Group]:
    return [Group("pung", tile) for tile in tiles]


def chows(lows) -> list[Group]:
    return [Group("chow", low) for low in lows]


def shuffled(rng: Random, tiles: list[str]) -> list[str]:
    return rng.sample(tiles, len(tiles))
