"""What must hold after every step of every game, worked out on the device."""

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import all_of, any_of, i32, iota, sum_of, union_of
from mjenv._ops import once
from mjenv.core import bonus, river, wall
from mjenv.core.flow import Flow
from mjenv.core.seating import by_player
from mjenv.core.table import CLAIMS, FROM_BONUS, ILLEGAL_ACTION, TURN, Table
from mjenv.env.internals import rewarded_scores, rules_of, table_of
from mjenv.env.state import State
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE, RED

# Far above any real episode, so that one which passes them is not going to end.
_MOST_HANDS = 20_000
_MOST_STEPS_A_HAND = 600


def holding(before: State, after: State) -> dict[str, Array]:
    """Whether each invariant holds, as bool[] by name, after one legal step at one table."""
    rules, table = rules_of(after), table_of(after)
    flow, match = rules.flow, table.match
    points = sum_of(match.scores) + rules.stakes(table)
    gains = (by_player(rules, table, match.scores) - rewarded_scores(before)).astype(jnp.float32)
    is_paid = all_of(jnp.abs(after.rewards * rules.reward_scale - gains) < 0.5)
    is_placed = after.terminated & (rules.reward != "points")
    is_in_wall = (flow.tiles_left(table) >= 0) & (table.num_discards <= river.NUMBER)
    is_short = after._step_count <= _MOST_STEPS_A_HAND * (match.hand_number + 1)
    return {
        "tiles_conserved": _tiles_are_conserved(flow, table),
        "hand_sizes": _hands_are_whole(flow, table) | (table.ending != 0),
        "points_conserved": points == flow.seats * flow.starting_points,
        "rewards_are_points": is_paid | is_placed | (rules.reward == "placement"),
        "legal_move": any_of(after.legal_action_mask) & (table.ending != ILLEGAL_ACTION),
        "history_fits": is_in_wall & (sum_of(table.rivers != 0) == table.num_discards),
        "episode_ends": is_short & (match.hand_number < _MOST_HANDS),
    }


def _total(tiles: Array) -> Array:
    return tiles.sum(0, dtype=jnp.uint32)


def _tiles_are_conserved(flow: Flow, table: Table) -> Array:
    """The tiles in hands, melds and rivers and those set aside are the ones that left the wall."""
    taken = once(jnp.where(wall.has_left(flow, table), i32(table.wall), NO_TILE))

    entries = table.rivers
    lying = iota(len(entries)) // 4 + RED * (entries & river.IS_RED != 0)
    lying = jnp.where((entries != 0) & ~river.was_claimed(entries), lying, NO_TILE)
    tiles, reds = map(_total, wall.split_reds(flow, lying))
    tiles, reds = tiles + _total(table.hands), reds + _total(table.reds)
    if flow.allows_melds:
        tiles, reds = tiles + _total(table.melds.tiles), reds + _total(table.melds.reds)
    if flow.extractable_kind is not None:
        aside = packed.one(flow.extractable_kind, flow.tiles.num_suits)
        tiles += aside * sum_of(table.extracted).astype(jnp.uint32)

    expected, expected_reds = map(_total, wall.split_reds(flow, taken))
    agrees = all_of(tiles == expected) & all_of(reds == expected_reds)
    if flow.tiles.bonus:
        # A flower win at the deal leaves the later seats' bonus tiles unrevealed.
        is_cut_short = any_of(table.winners) & (table.num_discards == 0)
        agrees &= (_total(table.bonus) == union_of(bonus.as_bit(taken))) | is_cut_short
    return agrees


def _hands_are_whole(flow: Flow, table: Table) -> Array:
    sizes = packed.total(table.hands) + (3 * table.melds.count if flow.allows_melds else 0)
    has_extra = (table.seats == table.turn) & (table.phase == TURN)
    are_whole = all_of(sizes == flow.shapes.hand_size + has_extra)
    if not flow.bonus_win_at:
        return are_whole
    # A win with bonus tiles may be offered in the opening, while their replacements are owed.
    is_offer = (table.phase == CLAIMS) & (table.offer_from == FROM_BONUS)
    owed = flow.shapes.hand_size + (table.seats == table.match.dealer) - sizes
    is_explained = all_of((owed >= 0) & (owed <= i32(lax.population_count(table.bonus))))
    return are_whole | is_offer & (table.num_discards == 0) & is_explained
