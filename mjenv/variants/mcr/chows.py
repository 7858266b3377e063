"""The fan that a hand's chows make together, with each chow used as the rules allow."""

from itertools import combinations
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import columns, either, i32, u32
from mjenv._ops import once
from mjenv.hand.packed import DIGIT
from mjenv.hand.readings import Reading

Found = dict[str, Array]

_LINKS = ("pure_double_chow", "mixed_double_chow", "short_straight", "two_terminal_chows")
_FIVE = 1 << DIGIT * 4


class _Chow(NamedTuple):
    """One of up to four. All are scalars."""

    is_there: Array
    suit: Array
    rank: Array  # of its lowest tile, from 0


def combine(reading: Reading) -> Found:
    """Counts a fan of four chows, or else one of three and one link, or else the links."""
    chows = _in_order(reading.held_chows + reading.hand.melds.chows)
    of_four = _of_four(reading, chows)
    has_four = either(of_four.values())
    triples = [_of_three(*[each for each in chows if each is not odd]) for odd in chows]
    of_three = {name: either(each[name] for each in triples) & ~has_four for name in triples[0]}
    links = {pair: _link(*(chows[n] for n in pair)) for pair in combinations(range(4), 2)}

    has_three = either(of_three.values())
    is_odd_one = [either(each.values()) for each in triples]
    found, may_add = of_four | of_three, has_three
    for name, count in _without_circles(links).items():
        attaches = either(x[name] & (is_odd_one[a] | is_odd_one[b]) for (a, b), x in links.items())
        found[name] = jnp.where(has_three | has_four, attaches & may_add, count)
        may_add &= ~attaches
    return found


def _in_order(packed_chows: Array) -> list[_Chow]:
    """Lists the chows by suit and then by rank."""
    words, chows = columns(packed_chows)[:3], []
    for _ in range(4):
        suit = i32(words[0] == 0) + ((words[0] | words[1]) == 0)
        word = either(x * (suit == n) for n, x in enumerate(words))
        rank = i32(lax.population_count(~word & word - 1)) // DIGIT
        chows.append(_Chow(*once((word != 0, suit, rank))))
        taken = u32(word != 0) << u32(DIGIT * chows[-1].rank)
        words = [x - taken * (chows[-1].suit == n) for n, x in enumerate(words)]
    return chows


def _of_four(reading: Reading, chows: list[_Chow]) -> Found:
    first, second, third, last = chows
    is_pure, steps = last.is_there & (first.suit == last.suit), second.rank - first.rank
    is_even = is_pure & (third.rank - second.rank == steps) & (last.rank - third.rank == steps)
    ranks, fives = [x.rank for x in chows], [suit == _FIVE for suit in reading.pair.numbers]

    def has_ranks(*wanted: int) -> Array:
        return last.is_there & ~either(x != y for x, y in zip(ranks, wanted, strict=True))

    def has_five_in(suit: Array) -> Array:
        return either(five & (suit == n) for n, five in enumerate(fives))

    has_two_suits = (first.suit == second.suit) & (third.suit == last.suit) & ~is_pure
    return {
        "pure_terminal_chows": is_pure & has_ranks(0, 0, 6, 6) & has_five_in(first.suit),
        "quadruple_chow": is_even & (steps == 0),
        "four_pure_shifted_chows": is_even & (steps > 0),
        "three_suited_terminal_chows": has_two_suits
        & has_ranks(0, 6, 0, 6)
        & has_five_in(3 - first.suit - last.suit),
    }


def _of_three(first: _Chow, second: _Chow, last: _Chow) -> Found:
    is_pure = last.is_there & (first.suit == last.suit)
    is_mixed = last.is_there & (first.suit != second.suit) & (second.suit != last.suit)
    ranks = [first.rank, second.rank, last.rank]
    low, high = (f(f(ranks[0], ranks[1]), ranks[2]) for f in (jnp.minimum, jnp.maximum))
    step = jnp.where(2 * sum(ranks) == 3 * (low + high), (high - low) // 2, -1)  # -1 if uneven
    return {
        "pure_triple_chow": is_pure & (step == 0),
        "pure_straight": is_pure & (step == 3),
        "pure_shifted_chows": is_pure & ((step == 1) | (step == 2)),
        "mixed_straight": is_mixed & (step == 3),
        "mixed_triple_chow": is_mixed & (step == 0),
        "mixed_shifted_chows": is_mixed & (step == 1),
    }


def _link(first: _Chow, second: _Chow) -> Found:
    is_pure, gap = first.suit == second.suit, second.rank - first.rank
    made = is_pure & (gap == 0), ~is_pure & (gap == 0), is_pure & (gap == 3), is_pure & (gap == 6)
    return {name: second.is_there & x for name, x in zip(_LINKS, made, strict=True)}


def _without_circles(links: dict[tuple[int, int], Found]) -> Found:
    """Counts the links, but for those between chows that others already join."""
    counts = {name: i32(sum(i32(each[name]) for each in links.values())) for name in _LINKS}
    is_linked = {pair: either(each.values()) for pair, each in links.items()}
    joined = sum(i32(either(x for pair, x in is_linked.items() if n in pair)) for n in range(4))
    surplus = jnp.maximum(sum(counts.values()) - jnp.maximum(joined - 1, 0), 0)
    for kept in (1, 0):  # Repeats go first.
        for name in reversed(_LINKS):
            dropped = jnp.minimum(jnp.maximum(counts[name] - kept, 0), surplus)
            counts[name], surplus = counts[name] - dropped, surplus - dropped
    return counts
