"""Random Chinese Official hands in all five shapes, with what happened around them."""

from random import Random

from .generator import (
    chows,
    common_flags,
    fifth_copy,
    gates,
    hand_from,
    lay_out,
    orphans,
    pairs,
    pairs_from,
    pungs,
    random_pool,
    random_set,
    regular,
    regular_from,
    shuffled,
    tell_replacements_apart,
)
from .hands import WIND_LETTERS, Group, Hand
from .mcr_scoring import EVENS, FIVES, FLAGS, MADE_ONLY_OF, numbered
from .mcr_shapes import KNITTED_STRAIGHTS
from .options import Rules
from .tiles import FLOWERS, HONOURS, KINDS, RUNS, SIMPLES, SUITED, SUITS, WINDS

POOLS = [*MADE_ONLY_OF.values(), EVENS, numbered("34567")]


def random_mcr_hand(rng: Random, rules: Rules) -> Hand:
    builders = {regular: 25, _patterned: 26, _within_pool: 10, _plain: 12, _kongs: 3}
    builders |= {fifth_copy: 4, _crowded: 4, gates: 1.5, orphans: 1}
    builders |= {pairs: 2, _pairs_within_pool: 2.5, _shifted_pairs: 1}
    builders |= {_knitted: 9, _honours_and_knitted: 3}
    hand = hand_from(rng, builders)
    if rules.round_wind != "by_round":
        hand.round_wind = WINDS[WIND_LETTERS.index(rules.round_wind)]
    if rules.flowers and rng.random() < 0.4:
        hand.bonus = rng.sample(FLOWERS, rng.choice([1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8]))
    hand.flags = common_flags(rng, hand, last_discard=True)
    tell_replacements_apart(rng, hand)
    hand.flags &= FLAGS
    if hand.win_tile not in hand.concealed and rng.random() < _fourth_copy_chance(hand):
        hand.flags.add("fourth_copy")
    return hand


def _fourth_copy_chance(hand: Hand) -> float:
    """The other three copies of a robbed tile always lie in a meld."""
    return 1 if "robbing_kong" in hand.flags else 0.12


# Each builder returns the unmelded tiles, winning tile last, and the melds.


def _patterned(rng: Random) -> tuple[list[str], list[Group]]:
    themes = {_stepped_chows: 9, _linked_chows: 4, _stepped_pungs: 4, _terminal_chows: 2, _fives: 1}
    [theme] = rng.choices(list(themes), list(themes.values()))
    return regular_from(rng, rng.choice([KINDS, random_pool(rng)]), theme, theme_chance=1)


def _within_pool(rng: Random) -> tuple[list[str], list[Group]]:
    pool, pung_chance = rng.choice(POOLS), rng.choice([0, 0.5, 1])
    sets = [random_set(rng, pool, pung_chance) for _ in range(4)]
    return lay_out(rng, sets, [rng.choice(pool)] * 2)


def _plain(rng: Random) -> tuple[list[str], list[Group]]:
    """A hand that is often worth under 8 points, or is a chicken hand."""
    meld = Group("pung", rng.choice(SIMPLES)) if rng.random() < 0.6 else random_set(rng, KINDS, 0.2)
    sets = chows(f"{rng.randint(1, 7)}{suit}" for suit in SUITS)
    tiles, melds = lay_out(rng, sets, [rng.choice(rng.choice([HONOURS, KINDS]))] * 2)
    return tiles, [meld, *melds]


def _kongs(rng: Random) -> tuple[list[str], list[Group]]:
    pool = rng.choice([KINDS, random_pool(rng)])
    kinds = rng.sample(pool, rng.randint(2, 4))
    kongs = [Group("kong", tile, concealed=rng.random() < 0.5) for tile in kinds]
    sets = [random_set(rng, pool, 0.5) for _ in range(4 - len(kongs))]
    tiles, melds = lay_out(rng, sets, [rng.choice(KINDS)] * 2)
    return tiles, kongs + melds


def _crowded(rng: Random) -> tuple[list[str], list[Group]]:
    """Unmelded tiles of a few neighbouring kinds, which split and wait in several ways."""
    suit, low = rng.choice(SUITS), rng.randint(1, 6)
    pool = tuple(f"{number}{suit}" for number in range(low, low + 4))
    melds = [random_set(rng, KINDS, 0.3) for _ in range(rng.randrange(3))]
    tiles = [tile for _ in range(4 - len(melds)) for tile in random_set(rng, pool, 0.4).tiles]
    return shuffled(rng, tiles + [rng.choice(rng.choice([pool, KINDS]))] * 2), melds


def _pairs_within_pool(rng: Random) -> tuple[list[str], list[Group]]:
    return pairs_from(rng, rng.choice(POOLS))


def _shifted_pairs(rng: Random) -> tuple[list[str], list[Group]]:
    """Seven pairs in a row, or a near miss with a gap."""
    suit, low = rng.choice(SUITS), rng.randint(1, 3)
    numbers = range(low, low + 7) if rng.random() < 0.7 else rng.sample(range(1, 10), 7)
    return shuffled(rng, [f"{number}{suit}" for number in numbers] * 2), []


def _knitted(rng: Random) -> tuple[list[str], list[Group]]:
    """The set and the pair often repeat tiles of the straight, and often hold the winning tile."""
    straight = sorted(rng.choice(KNITTED_STRAIGHTS))
    suit = rng.choice(SUITS)
    pool = rng.choice([KINDS, tuple(straight), tuple(tile for tile in SUITED if tile[1] == suit)])
    pair = rng.choice(rng.choice([pool, pool, KINDS]))
    rest, melds = lay_out(rng, [random_set(rng, pool, 0.35)], [pair, pair])
    tiles = straight + rest
    return rng.choice([tiles, shuffled(rng, tiles)]), melds


def _honours_and_knitted(rng: Random) -> tuple[list[str], list[Group]]:
    return rng.sample([*sorted(rng.choice(KNITTED_STRAIGHTS)), *HONOURS], 14), []


# Each theme returns sets that make or nearly make a fan, and the pairs that go with them.


def _stepped_chows(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    count, step = rng.choice([(3, 0), (3, 1), (3, 2), (3, 3), (4, 0), (4, 1), (4, 2)])
    lows = _stepped(rng, count, step, highest=7)
    if count == 3 and rng.random() < 0.6:
        lows.append(_linked_to(rng, rng.choice(lows)))
    return chows(lows), KINDS


def _linked_chows(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    lows = [rng.choice(list(RUNS))]
    for _ in range(rng.randint(2, 3)):
        lows.append(_linked_to(rng, rng.choice(lows)))
    return chows(lows), KINDS


def _stepped_pungs(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    tiles = _stepped(rng, rng.choice([3, 3, 4]), rng.choice([0, 1, 1]), highest=9)
    if len(tiles) == 3 and rng.random() < 0.5:
        tiles.append(rng.choice(tiles)[0] + rng.choice(SUITS))
    return pungs(tiles), KINDS


def _terminal_chows(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    first, second, third = rng.choice([rng.sample(SUITS, 3), [rng.choice(SUITS)] * 3])
    pair = rng.choice(["5" + third] * 3 + [rng.choice(FIVES)])
    return chows(number + suit for suit in (first, second) for number in "17"), (pair,)


def _fives(rng: Random) -> tuple[list[Group], tuple[str, ...]]:
    return rng.choices(chows(numbered("345")) + pungs(FIVES), k=4), FIVES


def _stepped(rng: Random, count: int, step: int, highest: int) -> list[str]:
    """Tiles whose numbers rise by `step`, in one suit, in three or in any."""
    low = rng.randint(1, highest - step * (count - 1))
    mixed = rng.sample(SUITS, 3) * 2
    suits = rng.choice([mixed, mixed, mixed[:1] * 4, mixed[:1] * 4, rng.choices(SUITS, k=4)])
    return [f"{low + step * i}{suits[i]}" for i in range(count)]


def _linked_to(rng: Random, low: str) -> str:
    """A chow that makes a fan of one point with the given one."""
    same_suit = [t for t in RUNS if t[1] == low[1] and (int(t[0]) - int(low[0])) % 3 == 0]
    return rng.choice(same_suit + [low[0] + suit for suit in SUITS if suit != low[1]])
