"""The arena's games, a move at a time from the host: to save them, or to seat an outside bot."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from mjenv._util.files import require_new
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError
from mjenv.core.table import with_scores
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.records import events
from mjenv.records.live.game import LiveGame
from mjenv.records.record import Record
from mjenv_agents.evaluation import arena, report
from mjenv_agents.evaluation.report import Tally
from mjenv_agents.policy import Policy, one_at_a_time, random_policy
from mjenv_agents.protocols.outside import OutsideBot

_count = jax.jit(report.count, static_argnums=0)


def files(folder: Path, env: Env, deals: int, overwrite: bool) -> list[Path]:
    """Where each game goes, by deal and then by the agent's player number."""
    players = range(env.num_players)
    paths = [folder / f"deal{deal:05}-player{n}.jsonl" for deal in range(deals) for n in players]
    for path in paths:
        require_new(path, overwrite)
    return paths


def play(
    env: Env,
    pair: Sequence[tuple[str, Policy | OutsideBot]],
    deals: int,
    seed: int,
    paths: Sequence[Path] = (),
) -> Tally:
    """Plays the same deals and choices as `Arena.play`, for a named agent and opponent."""
    key, tallies = arena.deals_key(seed, deals), []
    players = [_Player(*each) for each in pair]
    games = [(deal, agent) for deal in range(deals) for agent in range(env.num_players)]
    with progress_bar() as bar:
        for index, (deal, agent) in enumerate(bar.track(games, description=f"{deals:,} deals")):
            deal_key, choice_key = arena.game_keys(key, deal, agent)
            by_player = [players[number != agent] for number in range(env.num_players)]
            live = LiveGame(env, env.init(deal_key), [player.name for player in by_player])
            seated = [by_player[number] for number in live.players]
            try:
                tallies.append(_play_game(live, seated, live.players.index(agent), choice_key))
            except InputError as error:
                raise InputError(f"deal {deal}: {error}") from None
            if paths:
                paths[index].parent.mkdir(parents=True, exist_ok=True)
                Record(live.events).save(paths[index])
    by_game = jax.tree.map(lambda *parts: np.stack(parts), *tallies)
    return jax.tree.map(lambda x: x.reshape(deals, env.num_players, *x.shape[1:]), by_game)


class _Player:
    def __init__(self, name: str, agent: Policy | OutsideBot) -> None:
        self.outside = agent if isinstance(agent, OutsideBot) else None
        self.name = "mjai bot" if self.outside else name  # A command is nobody else's business.
        # An outside bot's decision uses up a key too, so that the others' choices stay the same.
        self.choose = one_at_a_time(random_policy if isinstance(agent, OutsideBot) else agent)


def _play_game(live: LiveGame, seated: list[_Player], seat: int, key: jax.Array) -> Tally:
    tally, count = report.no_tally(live.env, ()), partial(_count, live.env)
    while not live.is_over:
        if live.is_between_hands:
            live.deal()
        state, player = live.state, seated[live.seat]
        choice, key = player.choose(state.observation, state.legal_action_mask, key)
        action = player.outside.choose(live) if player.outside else int(choice)
        is_legal = state.legal_action_mask.tolist()[action : action + 1] == [True]
        if live.seat == seat and is_legal and live.move(action)["type"] in events.CLAIMS:
            tally = tally._replace(has_called=jnp.int32(1))
        live.act(action)
        if live.state.terminated:
            table = with_scores(live.table, jnp.array(live.final_scores or live.table.match.scores))
            tally = count(tally, internals.with_table(live.state, table), seat)
            for other, each in enumerate(seated):
                if each.outside:
                    each.outside.catch_up(live, other)
    return jax.device_get(tally)
