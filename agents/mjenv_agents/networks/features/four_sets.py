"""Features of the four-set games.

None depends on which numbered suit is which, so what is learned of one holds for all.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import any_of, i32, iota, row, sum_of
from mjenv._ops import once
from mjenv._ops.masks import gate, mask_of
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.hand import packed
from mjenv.hand.shanten import shanten as find_shanten
from mjenv.tiles.kinds import EAST, RANKS
from mjenv.variants.common.planes import NUM_KINDS
from mjenv_agents.analysis.after_moves import AfterMoves
from mjenv_agents.analysis.moves import CALLS, KEEP, KONG, PUNG, SLOTS, Moves, candidate_moves
from mjenv_agents.analysis.observed import FROM_EDGE, IS_HONOUR, IS_SIMPLE, Observed, total
from mjenv_agents.analysis.threats import Threats
from mjenv_agents.networks.features import defence, offence, standings
from mjenv_agents.networks.features.common import (
    Features,
    FeatureSet,
    Named,
    Names,
    Words,
    from_words,
    in_words,
    join,
    own_heads,
)


def describe(env: Env, words: Words, feature_set: FeatureSet) -> tuple[Features, Names]:
    seen = Observed(env, words, feature_set.counts_all_seen)
    moves = candidate_moves(seen, feature_set.counts_knitted)
    of_tiles, of_moves = map(feature_set.own, (_of_tiles(seen), _of_moves(seen, moves)))
    more_of_moves, more_of_table = _groups(seen, moves, feature_set.groups)
    of_moves, of_table = of_moves | more_of_moves, _of_table(seen, moves) | more_of_table
    each = (*(f"tile/{name}" for name in of_tiles), *(f"move/{name}" for name in of_moves))
    bits, has_move = feature_set.move_bits, any_of(moves.taken) | (iota(SLOTS) == KEEP)
    by_slot = _by_slot(moves, in_words(of_tiles, bits), in_words(of_moves, bits, len(of_tiles)))
    if feature_set.lists_moves:
        by_slot = gate(by_slot, has_move)
    numbers, is_listed = from_words(by_slot, bits)[:, : len(each)], once(i32(has_move))
    average = total([numbers[slot] * is_listed[slot] for slot in range(SLOTS)]) // sum_of(has_move)
    table = jnp.concatenate([join(of_table), average, numbers[KEEP]])
    summaries = (f"{summary}/{name}" for summary in ("mean", "keep") for name in each)
    heads = _heads(seen, moves, feature_set.lists_moves)
    features = Features(numbers.astype(f"uint{bits}"), table.astype(jnp.int16), heads)
    return features, Names(each, (*of_table, *summaries))


def _groups(seen: Observed, moves: Moves, groups: tuple[str, ...]) -> tuple[Named, Named]:
    """Computes the features of the moves and of the table that a set adds to this file's."""
    after, of_moves, of_table = AfterMoves(seen, moves), Named(), Named()
    if "value" in groups:
        of_moves |= offence.value(seen, moves, after)
    if "waits" in groups:
        of_moves |= offence.waits(seen, moves)
    if "danger" in groups:
        threats = Threats(seen)
        of_moves |= defence.of_moves(seen, moves, after, threats)
        of_table |= defence.of_table(seen, threats)
    if "standings" in groups:
        of_table |= standings.of_table(seen)
    return of_moves, of_table


def _by_slot(moves: Moves, of_tiles: dict[int, Array], of_moves: dict[int, Array]) -> Array:
    """Joins the words of each move to those of the tile that it names, as uint32[slot, word]."""
    names_tile = mask_of(any_of(moves.taken) | moves.is_offered)
    # Without the barriers, a GPU computes a kind's features again for each slot that names it.
    of_tiles = lax.optimization_barrier(of_tiles)
    named = {word: row(kinds, moves.kind) & names_tile for word, kinds in of_tiles.items()}
    words = [named.get(word, 0) | of_moves.get(word, 0) for word in named | of_moves]
    return once(lax.optimization_barrier(jnp.stack(once(words)).T))


def _by_suit(counts: Array) -> Array:
    """The numbered suits, as [suit, rank]."""
    return counts[:EAST].reshape(3, RANKS)


def _by_kind(numbered: Array) -> Array:
    """Undoes `_by_suit`, with zeros for the honours."""
    return once(jnp.pad(jnp.broadcast_to(numbered, (3, RANKS)).ravel(), (0, NUM_KINDS - EAST)))


def _either_side(numbered: Array, gap: int) -> tuple[Array, Array]:
    wide = once(jnp.pad(numbered, ((0, 0), (gap, gap))))
    return wide[:, : -2 * gap], wide[:, 2 * gap :]


def _of_tiles(seen: Observed) -> Named:
    """What each kind means to this hand and to the others, as [kind]."""
    hand, owned = seen.hand, once(seen.hand + seen.melded[0])
    has = i32(_by_suit(owned) > 0)
    below, above = _either_side(has, 1)
    in_suit = _by_kind(sum_of(_by_suit(owned))[:, None])
    # This counts how many are held of the nine tiles that make the same chow in every suit.
    ranks = has.sum(0, dtype=jnp.int32)
    like_chows = once(jnp.pad(ranks[:-2] + ranks[1:-1] + ranks[2:], 2))
    best_like_chows = jnp.maximum(like_chows[2:], jnp.maximum(like_chows[1:-1], like_chows[:-2]))
    off_suit = sum_of(owned[:EAST]) - in_suit
    melded_off_suit = sum_of(seen.melded[0][:EAST]) - _by_kind(
        sum_of(_by_suit(seen.melded[0]))[:, None]
    )
    return {
        "pair": hand >= 2,
        "triplet": hand >= 3,
        "red": seen.plane("hand/red"),
        "melded": seen.melded[0] / 3,
        "unseen": seen.unseen / 3,
        "all_seen": seen.unseen == 0,
        "honour": jnp.asarray(IS_HONOUR),
        "terminal": jnp.asarray(FROM_EDGE == 0),
        "two_or_eight": jnp.asarray(FROM_EDGE == 1),
        "valued": seen.valued,
        "double_wind": seen.plane("seat_wind") * seen.plane("round_wind"),
        "dora": seen.dora,
        "beside_dora": _by_kind(jnp.add(*_either_side(_by_suit(seen.dora), 1))),
        "neighbours": _by_kind(below + above) / 2,
        "second_neighbours": _by_kind(jnp.add(*_either_side(has, 2))) / 2,
        "unseen_neighbours": _by_kind(jnp.minimum(*_either_side(_by_suit(seen.unseen), 1))) / 4,
        "in_suit": in_suit / 7,
        "near_flush": jnp.maximum(6 - off_suit, 0) * (melded_off_suit == 0) * ~IS_HONOUR / 4,
        "near_straight": _by_kind(jnp.maximum(sum_of(has) - 5, 0)[:, None]) / 3,
        "near_like_chows": _by_kind(jnp.maximum(best_like_chows - 4, 0)) / 4,
        "own_discard": seen.plane("player0/discarded"),
    } | _dangers(seen)


def _dangers(seen: Observed) -> Named:
    """How exposed each kind is, to the players in riichi and to those with melds."""
    riichi = {player: i32(seen.in_riichi(player)) for player in seen.opponents}
    melds = {player: sum_of(seen.melded[player]) // 3 for player in seen.opponents}
    unsafe = {player: 1 - safe for player, safe in seen.furiten.items()}

    def exposure(threats: dict[int, Array], kinds: dict[int, Array]) -> Array:
        return total([threats[player] * kinds[player] for player in seen.opponents])

    def flush_melds(player: int) -> Array:
        suits = sum_of(_by_suit(seen.melded[player]))[:, None]
        is_flush = suits == suits.sum()
        return _by_kind(is_flush * melds[player]) + IS_HONOUR * is_flush.any() * melds[player]

    age = seen.latest_discard.max() - seen.latest_discard
    return {
        "unsafe_against_riichi": exposure(riichi, unsafe),
        "no_suji_against_riichi": exposure(riichi, seen.open_to_runs),
        "unsafe_against_melds": exposure(melds, unsafe) / 3,
        "no_suji_against_melds": exposure(melds, seen.open_to_runs) / 3,
        "feeds_flush": total([flush_melds(player) for player in seen.opponents]) / 3,
        "discarded": seen.latest_discard > 0,
        "discarded_this_lap": (seen.latest_discard > 0) & (age < seen.env.num_players),
    }


def _best_ukeire(moves: Moves) -> Array:
    """The most ukeire of a discard that keeps the shanten; on an offer, that of passing."""
    is_discard = any_of(moves.taken) & (iota(SLOTS) < KONG)
    best = (moves.ukeire * (is_discard & (moves.shanten == moves.shanten[KEEP]))).max()
    return jnp.where(moves.is_offered, moves.ukeire[KEEP], best)


def _of_moves(seen: Observed, moves: Moves) -> Named:
    """Where each move leaves the hand, as [slot]."""
    slots, shanten, now = iota(SLOTS), moves.shanten, moves.shanten[KEEP]
    is_call = moves.is_offered & (slots <= PUNG)
    rest = seen.packed_hand - moves.taken
    thrown, dora, simples, valued = (
        packed.pack(jnp.asarray(kinds))
        for kinds in (seen.plane("player0/discarded"), i32(seen.dora > 0), IS_SIMPLE, seen.valued)
    )
    shortfall = (_best_ukeire(moves) - moves.ukeire) * (shanten == now)
    return {
        "raises_shanten": shanten > now,
        "lowers_shanten": shanten < now,
        "tenpai": shanten == 0,
        "one_shanten": shanten == 1,
        "two_shanten": shanten == 2,
        "ukeire": moves.ukeire / 32,
        "ukeire_lost": shortfall.clip(0, 16) / 8,
        "any_ukeire_lost": shortfall.clip(0, 2) / 2,
        "first_ukeire": moves.ukeire.clip(0, 8) / 8,
        "furiten": (shanten == 0) & any_of(moves.useful & thrown),
        "useful_dora": packed.size(moves.useful & dora) / 2,
        "useful_valued": packed.size(moves.useful & valued) / 2,
        "useful_kinds": packed.size(moves.useful).clip(0, 3) / 3,
        "all_simples": packed.only(rest, simples),
        "pairs": packed.size(packed.at_least(rest, 2)) / 4,
        "chow": is_call & (slots < PUNG),
        "pung": is_call & (slots == PUNG),
        "kong": slots == KONG,
        "keep": slots == KEEP,
        "drawn": any_of(moves.taken & packed.pack(seen.plane("drawn")) * 7),
    }


def _of_table(seen: Observed, moves: Moves) -> Named:
    """The hand as a whole and the table, as scalars. A plane that the game lacks reads as zero."""
    hand, now = seen.hand, moves.shanten[KEEP]
    owned, pungs = hand + seen.melded[0], i32(hand >= 3) | seen.pungs(0)
    suits, honours = sum_of(_by_suit(owned)), sum_of(owned[EAST:])
    reds = sum_of(seen.plane("hand/red") + seen.plane("player0/red"))
    tiles_left = seen.number("tiles_left")
    return {
        **{f"shanten_up_to_{most}": now <= most for most in range(-1, 4)},
        "best_ukeire": _best_ukeire(moves) / 32,
        "offered": moves.is_offered,
        "tiles_left": tiles_left / 64,
        "last_tiles_left": tiles_left.clip(0, 16) / 16,
        "dealer": seen.seat_wind == 0,
        "open": seen.open_melds > 0,
        "open_melds": seen.open_melds / 3,
        "has_chow": sum_of(seen.chows(0)) > 0,
        "has_pung": sum_of(seen.pungs(0)) > 0,
        "triplets": sum_of(pungs) / 3,
        "pairs": sum_of(hand == 2) / 4,
        "valued_triplets": sum_of(pungs * seen.valued),
        "live_valued_pairs": sum_of((hand == 2) * seen.valued * (seen.unseen > 0)),
        "terminals_and_honours": sum_of(owned * ~IS_SIMPLE) / 6,
        "melded_terminal_or_honour": any_of(seen.melded[0] * ~IS_SIMPLE),
        "honours": honours / 6,
        "longest_suit": suits.max() / 7,
        "other_suits": (suits.sum() - suits.max()).clip(0, 6) / 6,
        "dora": (sum_of(owned * seen.dora) + reds) / 3,
        "missed_win": seen.number("missed_win"),
        "dealer_rotations": seen.number("passes") / 8,
        "drawn_red": seen.drawn_is_red,
        **{name: seen.number(name) / 3 for name in ("honba", "deposits", "table_counters")},
    } | _of_players(seen)


def _of_players(seen: Observed) -> Named:
    """What everyone has declared or set aside, and how each opponent stands, as scalars."""
    env, found = seen.env, Named()
    for player in seen.players:
        found[f"player{player}/riichi"] = seen.has_declared(player)
        found[f"player{player}/scoring_bonus"] = seen.scoring_bonus(player) / 2
        found[f"player{player}/extracted"] = seen.extracted(player) / 2
    found["has_bonus"] = seen.number("player0/bonus") != 0
    for player in seen.opponents:
        lead = seen.scores[player] - seen.scores[0]
        value = sum_of(seen.pungs(player) * (seen.valued + 3 * seen.dora))
        found[f"player{player}/dealer"] = (seen.seat_wind + player) % env.num_players == 0
        found[f"player{player}/melded"] = sum_of(seen.melded[player]) / 9
        found[f"player{player}/melded_value"] = value / 2
        found[f"player{player}/lead"] = jnp.clip(lead / env.reward_scale / 2, -2, 2)
    return found


def _heads(seen: Observed, moves: Moves, pass_has_slot: bool) -> Array:
    actions, slots = rules_of(seen.env).flow.actions, moves.slot_of_kind
    named = {name: 2 * SLOTS + index for index, name in enumerate(own_heads(seen.env))}
    for slot, name in enumerate(CALLS):
        named |= {name: slot, f"{name} red": slot + SLOTS}
    drawn = slots[seen.kind("drawn")] + SLOTS * seen.drawn_is_red
    parts = [slots, slots[np.array(actions.red_kinds, np.int32)] + SLOTS, jnp.full(NUM_KINDS, KONG)]
    named |= {"claim kong": KONG} | ({"pass": KEEP} if pass_has_slot else {})
    parts.append(jnp.array([drawn if n == "discard drawn" else named[n] for n in actions.named]))
    return jnp.concatenate(parts).astype(jnp.int8)


def for_critic(
    env: Env, words: Words, hands: Array, reds: Array, feature_set: FeatureSet
) -> tuple[Array, tuple[str, ...]]:
    """How near each player is to a win, as int16[feature] and names."""
    flow, seen = rules_of(env).flow, Observed(env, words, feature_set.counts_all_seen)
    counts = once(packed.unpack(hands, NUM_KINDS))
    shanten, useful = find_shanten(flow.shapes, flow.tiles, hands)
    in_wall = packed.pack(jnp.maximum(seen.unseen - total(list(counts[1:])), 0))
    ukeire = packed.total(packed.among(in_wall, useful))
    found = {
        "tenpai": shanten == 0,
        "one_shanten": shanten == 1,
        "tiles_needed": (shanten + 1) / 4,
        "ukeire_in_wall": ukeire / 16,
        "waits_in_wall": ukeire * (shanten == 0) / 4,
        "dora": (sum_of(counts * seen.dora) + packed.size(packed.kinds(reds))) / 3,
        "waits_on_ours": packed.size(useful & packed.kinds(hands[0])) * (shanten == 0) / 2,
    }
    names = tuple(f"player{player}/{name}" for name in found for player in seen.players)
    return join(found).ravel().astype(jnp.int16), names
