"""Features of what a four-set hand could be worth, and of how good its waits are."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, iota, union_of
from mjenv._ops import once
from mjenv.core.traits import Aim
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT, EVERY_RANK
from mjenv.hand.readings import HONOURS, SIMPLES, SUITS
from mjenv.tiles.kinds import RANKS
from mjenv_agents.analysis.after_moves import AfterMoves
from mjenv_agents.analysis.aims import chance_of_enough, chances_by_name
from mjenv_agents.analysis.moves import KEEP, SLOTS, Moves
from mjenv_agents.analysis.observed import Observed
from mjenv_agents.networks.features.common import Named

_TINY = 1e-20
_USUAL_AIMS = (
    Aim("any"),
    Aim("simples", kinds=SIMPLES),
    *(Aim("flush", kinds=suit + HONOURS) for suit in SUITS),
    *(Aim("like_chows", chows=kinds) for kinds in zip(*(suit[:-2] for suit in SUITS), strict=True)),
    *(Aim("straight", chows=suit[::3]) for suit in SUITS),
)


def value(seen: Observed, moves: Moves, after: AfterMoves) -> Named:
    """Where each move leaves the hand's chance of winning, and of each pattern, as [slot]."""
    minimum = seen.traits.minimum
    chances = chances_by_name(after, minimum.aims if minimum else _USUAL_AIMS)
    overall = chance_of_enough(after, minimum, chances) if minimum else chances.pop("any")
    logs, overall = (
        {name: jnp.log(x + _TINY) for name, x in chances.items()},
        jnp.log(overall + _TINY),
    )
    is_option = any_of(moves.taken) | moves.is_offered & (iota(SLOTS) == KEEP)
    best = jnp.where(is_option, overall, jnp.log(_TINY)).max()
    lost = jnp.maximum(best - overall, 0)
    found = {
        "chance": jnp.maximum(overall + (9 if minimum else 6), 0) / 3,
        "chance_lost": lost,
        "any_chance_lost": jnp.minimum(8 * lost, 2),
    }
    for name, log in logs.items():
        found[f"{name}_chance"] = jnp.exp(jnp.minimum(log - best, 0) / 2) * 2
        found[f"{name}_nearness"] = jnp.maximum(log - best + 8, 0) / 4
    return found | _patterns(seen, after)


def _patterns(seen: Observed, after: AfterMoves) -> Named:
    hand, valued = after.hand, packed.pack(seen.valued)
    pairs, triplets, live_pairs = packed.at_least(hand, 2), after.triplets, after.live_pairs
    twins = pairs & pairs >> DIGIT & pairs >> 2 * DIGIT & EVERY_RANK * (iota(4) < 3)
    tiles = hand + 3 * after.pungs + packed.RUN * after.chows
    towards_pungs = 2 * packed.size(triplets) + packed.size(live_pairs)
    inner = 0o000111000 * (iota(4) < 3).astype(jnp.uint32)
    return {
        "valued_triplets": packed.size(triplets & valued),
        "valued_pairs": packed.size(live_pairs & valued),
        "dora_kept": packed.total(packed.among(tiles, packed.pack(seen.dora.clip(0, 1)))) / 3,
        "opens_hand": ~after.is_closed & (seen.open_melds == 0),
        "near_seven_pairs": (packed.size(pairs) - 3).clip(0) * (after.melds == 0) / 2,
        "near_all_pungs": (towards_pungs - 3).clip(0) * ~any_of(after.chows) / 3,
        "near_outside": (3 - packed.total(packed.among(tiles, inner))).clip(0) / 2,
        "twin_chows": any_of(twins),
        "no_triplets": ~any_of(triplets | pairs & valued),
    }


def waits(seen: Observed, moves: Moves) -> Named:
    """The tiles around each move's own, and how easily its useful tiles come, as [slot]."""
    useful, is_tenpai = moves.useful, moves.shanten == 0
    numbered = EVERY_RANK * (iota(4) < 3).astype(jnp.uint32)
    thrown = packed.pack(seen.plane("player0/discarded")) & numbered
    suji = (thrown << 3 * DIGIT | 0o111) & (thrown >> 3 * DIGIT | 0o111000000) & numbered

    def copies(kinds: Array) -> Array:
        return packed.total(packed.among(seen.packed_unseen, useful & kinds))

    return {
        "two_sided": packed.size(useful & useful >> 3 * DIGIT & numbered).clip(0, 3) / 2,
        "waits": moves.ukeire * is_tenpai / 6,
        "useful_honours": copies(packed.constant(HONOURS, 4)).clip(0, 6) / 3,
        "simple_waits": copies(packed.constant(SIMPLES, 4)) * is_tenpai / 6,
        "suji_waits": copies(suji) * is_tenpai / 4,
        "useful_thrown": copies(thrown).clip(0, 8) / 4,
    } | _surroundings(seen, moves.named_kind)


def _surroundings(seen: Observed, kind: Array) -> Named:
    """Counts what is held and unseen at each side of a kind. Inwards is towards the 5."""
    suit, rank = once((kind // RANKS, kind % RANKS))
    inwards = jnp.where(rank < 5, 1, -1)
    is_suit = (iota(4) == suit[:, None]) & (iota(4) < 3)
    held, unseen = (once(union_of(x * is_suit)) for x in (seen.packed_hand, seen.packed_unseen))

    def at(word: Array, gap: int) -> Array:
        return word >> (DIGIT * (rank + gap * inwards)).astype(jnp.uint32) & 7

    gaps = {"outside2": -2, "outside1": -1, "inside1": 1, "inside2": 2}
    return {
        **{f"held_{name}": at(held, gap) / 2 for name, gap in (gaps | {"inside3": 3}).items()},
        **{f"unseen_{name}": at(unseen, gap) / 4 for name, gap in gaps.items()},
        "three_or_seven": (rank % 4 == 2) & any_of(is_suit),
    }
