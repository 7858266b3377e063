"""The value of a Sparrow hand, and who pays it."""

from collections.abc import Mapping

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import columns, i32, sum_of
from mjenv.core.table import SELF_DRAW, Table
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT
from mjenv.hand.patterns import Patterns
from mjenv.tiles.kinds import TileSet

_BAMBOO = tuple(f"{rank}s" for rank in range(1, 10))
TILES = TileSet(kinds=(*_BAMBOO, "6z", "7z"), reds=(*_BAMBOO, *["7z"] * 4))

_NOT_GREEN = 0o707070007  # the digits of 9, 7, 5 and 1

MINIMUM = 5
DEALER_BONUS = 2
HIGHEST_VALUE = 23

SETS = {"run": 1, "triplet": 2}
BONUSES = {"red": 1, "dora": 1, "tanyao": 1, "chanta": 2}
LIMITS = {"all_green": 10, "chinyao": 15, "super_red": 20}
POINTS = SETS | BONUSES | LIMITS
PATTERNS = Patterns(tuple(POINTS), most={"run": 2, "triplet": 2, "red": 6, "dora": 3})


def find_patterns(tiles: Array, reds: Array, dora: Array) -> dict[str, Array]:
    """How often each pattern occurs in six packed tiles that make two sets."""
    (bamboo, dragons), (red_bamboo, red_dragons) = columns(tiles), columns(reds)
    ones, nines = i32(bamboo & 7), i32(bamboo >> 8 * DIGIT)
    dragon_sets = i32(lax.population_count(packed.at_least(dragons, 3)))
    # Two runs hold no kind three times, so three alike are always a triplet.
    triplets = i32(lax.population_count(packed.at_least(bamboo, 3))) + dragon_sets
    outside = ones + nines + 3 * dragon_sets
    outside_sets = outside - 2 * (dragon_sets + (ones >= 3) + (nines >= 3))
    num_reds = i32(lax.population_count(red_bamboo) + (red_dragons >> DIGIT))
    return {
        "run": 2 - triplets,
        "triplet": triplets,
        "red": num_reds,
        "dora": packed.counts_of(tiles, dora[None])[..., 0],
        "tanyao": outside == 0,
        "chanta": outside_sets == 2,
        "all_green": (bamboo & _NOT_GREEN == 0) & (dragons >> DIGIT == 0) & (num_reds == 0),
        "chinyao": outside == 6,
        "super_red": num_reds == 6,
    }


def score(found: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
    """The points, without the dealer's bonus, and the patterns that earned them."""
    is_limit = found["all_green"] | found["chinyao"] | found["super_red"]
    counted = {name: i32(n) * ~is_limit if name in BONUSES else i32(n) for name, n in found.items()}
    return sum((POINTS[name] * n for name, n in counted.items()), start=i32(0)), counted


def best_self_draw(seats: int) -> int:
    """The most that one hand can collect."""
    return -(-(HIGHEST_VALUE + DEALER_BONUS) // (seats - 1)) * (seats - 1)


def payments(table: Table, points: Array, purses: Array) -> Array:
    """The change in each seat's points. Nobody pays more than their purse; all are int32[seat]."""
    seats, winners = table.seats, table.winners
    due = (points + DEALER_BONUS * i32(seats == table.match.dealer)) * winners
    opponents = table.num_seats - 1
    shares = jnp.minimum((sum_of(due) + opponents - 1) // opponents, purses) * ~winners
    by_self_draw = winners * sum_of(shares) - shares

    places = table.places_after(table.turn, seats)
    paid_before = sum_of(due * (places < places[:, None]))
    is_discarder = seats == table.turn
    received = jnp.clip(sum_of(purses * is_discarder) - paid_before, 0, due)
    by_discard = received - is_discarder * sum_of(received)
    return jnp.where(table.ending == SELF_DRAW, by_self_draw, by_discard)
