"""What the arena keeps of each hand."""

from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import i32, iota, row
from mjenv.core.actions import Move
from mjenv.core.step import to_act
from mjenv.env.env import Env
from mjenv.env.internals import placement_rewards, rules_of, table_of, traits_of
from mjenv.env.outcome import Outcome
from mjenv.env.state import State


class Hands(NamedTuple):
    """Every hand that was played, as NumPy arrays, by deal, the agent's seat and order of play.

    Attributes:
        deal: `int32[hand]`, the number of the deal, or of the match, that it belongs to.
        agent: `int32[hand]`, the player whom the agent was. The opponent was all the others.
        dealer: `int32[hand]`, the player who dealt.
        dealer_rotations: `int32[hand]`, how often the deal had moved on before it.
        scores: `int32[hand, player]`, the points at its first decision.
        chows: `int32[hand, player]`, how many tiles each claimed for a chow.
        pungs: `int32[hand, player]`, how many each claimed for a pung or a kong.
        has_declared: `bool[hand, player]`, who declared riichi, or an original call.
        won_flowerless: `bool[hand, player]`, who declared a win without any of the game's flowers.
        outcome: Its `Outcome`, with a first axis of hands, and `patterns` as `int8`.
        is_last: `bool[hand]`, whether it ended its episode.
        scores_after: `int32[hand, player]`, the points once it was over.
        placement_rewards: `float32[hand, player]`, what the places paid, if it ended a match.
    """

    deal: Any
    agent: Any
    dealer: Any
    dealer_rotations: Any
    scores: Any
    chows: Any
    pungs: Any
    has_declared: Any
    won_flowerless: Any
    outcome: Outcome
    is_last: Any
    scores_after: Any
    placement_rewards: Any

    @property
    def has_called(self) -> Any:
        """Who claimed a tile for a meld, as `bool[hand, player]`."""
        return self.chows + self.pungs > 0


Playing = Generator[Hands, None, None]  # yields whole deals, in order


class UnderWay(NamedTuple):
    """The fields of `Hands` that are known before one hand ends."""

    dealer: Array
    dealer_rotations: Array
    scores: Array
    chows: Array
    pungs: Array
    has_declared: Array
    won_flowerless: Array


def begin(env: Env, state: State) -> UnderWay:
    nobody, rotations = jnp.zeros(env.num_players, bool), table_of(state).match.dealer_rotations
    return UnderWay(
        env.dealer(state), rotations, env.scores(state), i32(nobody), i32(nobody), nobody, nobody
    )


def note(env: Env, hand: UnderWay, state: State, player: Any, action: Any) -> UnderWay:
    """Notes a call, a declaration or a win that a player makes in `state`."""
    flow, table = rules_of(env).flow, table_of(state)
    move, is_theirs = Move(flow.actions, action), iota(env.num_players) == player
    declares = move.named(traits_of(env).tenpai_declaration or "")
    is_flowerless = row(table.bonus, to_act(table)) == 0 if flow.tiles.bonus else False
    return hand._replace(
        chows=hand.chows + i32(is_theirs & move.is_chow),
        pungs=hand.pungs + i32(is_theirs & move.claims_meld & ~move.is_chow),
        has_declared=hand.has_declared | is_theirs & declares,
        won_flowerless=hand.won_flowerless | is_theirs & move.named("win") & is_flowerless,
    )


def close(env: Env, hand: UnderWay, state: State, game: Any) -> Hands:
    """Describes the hand that has just ended in `state`. A deal has one `game` for each seat."""
    rules, outcome = rules_of(env), env.outcome(state)
    places = jnp.zeros(env.num_players, jnp.float32)
    if rules.episode == "match":
        places = jnp.where(state.terminated, placement_rewards(env, state), places)
    return Hands(
        deal=game // env.num_players,
        agent=game % env.num_players,
        **hand._asdict(),
        outcome=outcome._replace(patterns=outcome.patterns.astype(jnp.int8)),
        is_last=state.terminated,
        scores_after=env.scores(state),
        placement_rewards=places,
    )


def patterns_by_name(env: Env, hands: Hands) -> dict[str, np.ndarray]:
    """Tells who won with each pattern, as bool[hand, player]. Some are also split by flowers."""
    made = np.asarray((hands.outcome.patterns > 0) & hands.outcome.winners[..., None])
    found = dict(zip(env.pattern_names, np.moveaxis(made, -1, 0), strict=True))
    for name in traits_of(env).flowerless_patterns:
        found[f"{name}_flowerless"] = found[name] & hands.won_flowerless
        found[f"{name}_with_flowers"] = found[name] & ~hands.won_flowerless
    return found


def joined(parts: Sequence[Hands]) -> Hands:
    return jax.tree.map(lambda *fields: np.concatenate(fields), *parts)


def select(hands: Hands, rows: Any) -> Hands:
    return jax.tree.map(lambda field: field[rows], hands)


def whole_deals(parts: Iterable[Hands], deals: int, players: int) -> Playing:
    """Puts hands in order, and yields each deal once it and all before it have ended.

    Leaving out only the unfinished deals would favour short games.
    """
    waiting, first = list[Hands](), 0
    for part in parts:
        hands = joined([*waiting, part])
        ended = np.bincount(hands.deal[hands.is_last] - first, minlength=1)
        first += int(np.argmin(np.append(ended, 0) == players))
        order = np.lexsort((hands.outcome.hands, hands.agent, hands.deal))
        ready, rest = np.split(order, [np.count_nonzero(hands.deal < first)])
        waiting = [select(hands, rest)]
        yield select(hands, ready)
        if first >= deals:
            return
