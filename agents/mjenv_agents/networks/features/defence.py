"""Features of the danger of each discard, with the opponents ranked by their threat."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, iota, row
from mjenv._ops import once
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT, EVERY_RANK
from mjenv_agents.analysis.after_moves import AfterMoves
from mjenv_agents.analysis.moves import Moves
from mjenv_agents.analysis.observed import Observed
from mjenv_agents.analysis.threats import Threats
from mjenv_agents.networks.features.common import Named


def of_moves(seen: Observed, moves: Moves, after: AfterMoves, threats: Threats) -> Named:
    """How each move's tile could be waited on, and the safe tiles that it leaves, as [slot]."""
    kind, safe = moves.named_kind, threats.ranked.safe
    tile = packed.one(kind, 4)
    numbered = seen.packed_unseen * (iota(4) < 3)
    near = [numbered << 2 * DIGIT, numbered << DIGIT, numbered >> DIGIT, numbered >> 2 * DIGIT]
    far_below, below, above, far_above, own = once(
        [packed.count(x, kind) for x in (*near, seen.packed_unseen)]
    )
    rank = kind % 9
    at_edge = far_below * below * (rank == 2) + above * far_above * (rank == 6)
    other_waits = once(below * above + at_edge + 2 * own * own)

    def marks(kinds: Array) -> Array:
        return once(any_of(kinds[:, None] & tile))

    from_below, from_above = map(marks, threats.two_sided)
    is_unsafe = ~marks(safe)
    two_sided = from_below * far_below * below + from_above * above * far_above
    outside, beside, in_flush = map(
        marks, (threats.outside_early, threats.beside_last_change, threats.flush_kinds)
    )
    found = {
        "threat0/outside_early": outside[0] & is_unsafe[0],
        "threat0/beside_last_change": beside[0] & is_unsafe[0],
        "threat0/in_flush": in_flush[0] & is_unsafe[0],
        "threat0/safe_left": packed.total(packed.among(after.hand, safe[0])).clip(0, 4) / 2,
    }
    for n in range(len(safe)):
        found[f"threat{n}/two_sided"] = two_sided[n] / 16
        found[f"threat{n}/other_waits"] = other_waits * is_unsafe[n] / 24
    return found


def of_table(seen: Observed, threats: Threats) -> Named:
    """How each opponent stands, as scalars."""
    ranked, players = threats.ranked, seen.env.num_players
    leads = row(seen.scores, ranked.place) - seen.scores[0]
    each = {
        "riichi": ranked.in_riichi,
        "melds": ranked.melds / 2,
        "value": ranked.value.clip(0, 6) / 3,
        "dealer": (seen.seat_wind + ranked.place) % players == 0,
        "feeds_us": ranked.place == players - 1,
        "has_turn": ranked.place == seen.whose_turn,
        "streak": ranked.streak.clip(0, 6) / 3,
        "simples_thrown": threats.simples_thrown / 6,
        "flush": any_of(threats.flush_kinds) * ranked.melds / 2,
        "two_sided_waits": packed.size(threats.two_sided[0] & EVERY_RANK) / 12,
        "safe_held": packed.total(packed.among(seen.packed_hand, ranked.safe)).clip(0, 6) / 3,
        "lead": jnp.tanh(leads / seen.env.reward_scale),
    }
    return {f"threat{n}/{name}": x[n] for n in range(players - 1) for name, x in each.items()}
