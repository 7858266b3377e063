"""The arena's games, a move at a time from the host: to save them, or to seat an outside bot."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp

from mjenv._util.files import require_new
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.records import events
from mjenv.records.live.game import LiveGame
from mjenv.records.record import Record
from mjenv_agents.evaluation import arena, report
from mjenv_agents.evaluation.games import game_keys
from mjenv_agents.evaluation.report import Tally
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy, random_policy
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
) -> Iterator[Tally]:
    """Plays the deals and choices of `Arena.play`, and yields a tally of [seat] for each deal."""
    key, files = arena.deals_key(seed, deals), iter(paths)
    sides = [_Side(env, *each) for each in pair]

    def play_game(deal: int, agent: int) -> Tally:
        deal_key, choice_key = game_keys(key, deal, agent)
        by_player = [sides[number != agent] for number in range(env.num_players)]
        live = LiveGame(env, env.init(deal_key), [side.name for side in by_player])
        seated = [by_player[number] for number in live.players]
        try:
            tally = _play_game(env, live, seated, live.players.index(agent), choice_key)
        except InputError as error:
            raise InputError(f"deal {deal}: {error}") from None
        if path := next(files, None):
            path.parent.mkdir(parents=True, exist_ok=True)
            Record(live.events).save(path)
        return tally

    with progress_bar() as bar:
        for deal in bar.track(range(deals), description=f"{deals:,} deals"):
            yield report.stacked([play_game(deal, agent) for agent in range(env.num_players)])


class _Side:
    """The agent, or its opponent."""

    def __init__(self, env: Env, name: str, agent: Policy | OutsideBot) -> None:
        self.outside = agent if isinstance(agent, OutsideBot) else None
        self.name = "mjai bot" if self.outside else name  # A command is nobody else's business.
        # An outside bot's decision uses up a key too, so that the others' choices stay the same.
        policy = random_policy if isinstance(agent, OutsideBot) else agent
        self.player = Player(internals.for_one_hand(env), policy)


def _play_game(env: Env, live: LiveGame, seated: list[_Side], seat: int, key: jax.Array) -> Tally:
    tally = report.no_tally(env, ())
    for side in seated:
        side.player.start_episode()
    while not live.is_over:
        if live.is_between_hands:
            live.deal()
            for side in seated:
                side.player.start_hand()
        state, side = live.state, seated[live.seat]
        choice, key = side.player.choose(state, key)
        action = side.outside.choose(live) if side.outside else choice
        is_legal = state.legal_action_mask.tolist()[action : action + 1] == [True]
        if live.seat == seat and is_legal and live.move(action)["type"] in events.CLAIMS:
            tally = tally._replace(has_called=jnp.int32(1))
        live.act(action)
        if live.state.terminated:
            ended = internals.with_table(live.state, live.final_table or live.table)
            tally = _count(internals.by_seat(env), tally, ended, seat)
            for other, each in enumerate(seated):
                if each.outside:
                    each.outside.catch_up(live, other)
    return jax.device_get(tally)
