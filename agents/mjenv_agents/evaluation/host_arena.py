"""The arena's games, a move at a time from the host: to save them, or to seat an outside bot."""

import copy
import itertools
import queue
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._tracing import usual_promotion
from mjenv._util.outputs import Contents, OutputFolder
from mjenv._util.validation import InputError
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.records.live.game import LiveGame
from mjenv.records.record import Record
from mjenv_agents.evaluation import arena, hands
from mjenv_agents.evaluation.games import game_keys
from mjenv_agents.evaluation.hands import Hands, Playing, UnderWay
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy, random_policy
from mjenv_agents.protocols.outside import OutsideBot

T = TypeVar("T")

MAX_TABLES = 256

_GAMES_AHEAD = 4  # for each table, so that a long game keeps no table idle

_game_keys = jax.jit(game_keys)
_begin, _note, _close = (
    jax.jit(usual_promotion()(stage), static_argnums=0)
    for stage in (hands.begin, hands.note, hands.close)
)


@jax.jit
def _skipping(key: Array) -> Array:
    """Uses up a key for an outside bot's decision, so that the others' stay the same."""
    return jax.random.split(key)[0]


SAVED_GAMES = Contents(
    "set of games",
    dict.fromkeys(
        ("deal#####-player#.jsonl", "deal#####-seating####.jsonl"), ('"mjenv"', '"version"')
    ),
    plain_files={},
)


class Save(NamedTuple):
    """Where the records go."""

    output: OutputFolder
    games: Sequence[str]  # a name for each of a deal's games

    def write(self, deal: int, records: Sequence[Record]) -> None:
        for game, record in zip(self.games, records, strict=True):
            self.output.write(
                self.output.path / f"deal{deal:05}-{game}.jsonl", record._text.encode()
            )


class GameStart(NamedTuple):
    """What a game starts from."""

    state: State
    key: Array  # for the policies' choices
    sides: Sequence[int]  # by player
    agent: int  # the player whom its `Hands` are about


class Entrant:
    """An agent at one table, where it may take several seats."""

    def __init__(self, env: Env, name: str, agent: Policy | OutsideBot) -> None:
        self.outside = agent if isinstance(agent, OutsideBot) else None
        # A saved game names only the protocol, since a command may hold paths or secrets.
        self.name = f"{self.outside.protocol.partition('-')[0]} bot" if self.outside else name
        policy = random_policy if isinstance(agent, OutsideBot) else agent
        self.player = Player(env, policy)

    def twin(self, running: ExitStack) -> "Entrant":
        """Makes the side for another table, with its own memories and its own processes."""
        twin = copy.copy(self)
        twin.player = copy.copy(self.player)
        twin.outside = self.outside and running.enter_context(closing(self.outside.twin()))
        return twin


def play(
    env: Env, pair: Sequence[Entrant], deals: int, seed: int, tables: int, save: Save | None
) -> Playing:
    """Plays the deals and choices of `Arena.play` at several tables, and yields each deal."""
    key, players = arena.deals_key(seed, deals), range(env.num_players)

    def set_up(deal: int, agent: int) -> GameStart:
        deal_key, choice_key = _game_keys(key, deal, agent)
        return GameStart(
            env.init(deal_key), choice_key, [int(each != agent) for each in players], agent
        )

    return play_games(env, pair, set_up, deals, len(players), tables, save)


def play_games(
    env: Env,
    sides: Sequence[Entrant],
    set_up: Callable[[int, int], GameStart],
    deals: int,
    games_a_deal: int,
    tables: int,
    save: Save | None,
) -> Playing:
    """Plays each `set_up(deal, game)`, and yields the hands of each deal."""
    free: queue.SimpleQueue[list[Entrant]] = queue.SimpleQueue()

    def play_game(number: int) -> tuple[LiveGame, Hands]:
        (deal, game), own_sides = divmod(number, games_a_deal), free.get()
        try:
            return _play_game(env, own_sides, set_up(deal, game), deal)
        except InputError as error:
            raise InputError(f"deal {deal}: {error}") from None
        finally:
            free.put(own_sides)

    with ExitStack() as running:
        threads = ThreadPoolExecutor(tables)
        running.callback(threads.shutdown)  # This waits, so the bots are stopped before it.
        for _ in range(tables):
            free.put([side.twin(running) for side in sides])
        running.callback(partial(threads.shutdown, wait=False, cancel_futures=True))
        games = _in_order(threads, play_game, deals * games_a_deal, _GAMES_AHEAD * tables)
        for deal in range(deals):
            played = [*itertools.islice(games, games_a_deal)]
            if save:
                save.write(deal, [Record(live.events) for live, _ in played])
            yield hands.joined([found for _, found in played])


def _in_order(
    threads: ThreadPoolExecutor, play_game: Callable[[int], T], games: int, ahead: int
) -> Iterator[T]:
    started: deque[Future[T]] = deque()
    for number in range(games + ahead):
        if number < games:
            started.append(threads.submit(play_game, number))
        if number >= ahead:
            yield started.popleft().result()


def _play_game(
    env: Env, sides: list[Entrant], game: GameStart, deal: int
) -> tuple[LiveGame, Hands]:
    """Plays a game. Its hands number the players by their first seats, as its record does."""
    by_player, key, found = [sides[each] for each in game.sides], game.key, list[Hands]()
    live, by_seat = LiveGame(env, game.state, [x.name for x in by_player]), internals.by_seat(env)
    for side in sides:
        side.player.start_episode()
    number = deal * env.num_players + live.first_players.index(game.agent)
    while not live.is_over:
        if live.is_between_hands:
            live.deal()
        for side in sides:
            side.player.start_hand(live.players)
        hand, key = _play_hand(by_seat, live, [by_player[each] for each in live.players], key)
        found.append(_close(by_seat, hand, _at_the_end(live), number))
    return live, jax.tree.map(lambda *rows: np.stack(rows), *found)


def _play_hand(
    env: Env, live: LiveGame, seated: list[Entrant], key: Array
) -> tuple[UnderWay, Array]:
    hand, lone = _begin(env, live.state), _lone_player(seated)
    is_own = [side.player is lone for side in seated]
    while not (live.is_between_hands or live.is_over):
        if outside := seated[live.seat].outside:
            action, key = outside.choose(live), _skipping(key)
        else:
            action, key = seated[live.seat].player.choose(live.state, key)
        moves, key = (
            lone.play_on(live.words, action, is_own, key) if lone else ([(action, None)], key)
        )
        for action, after in moves:
            if action not in _plain_actions(env):
                player = live.first_players.index(live.players[live.seat])
                hand = _note(env, hand, live.state, player, action)
            live.act(action, after)
    for seat, side in enumerate(seated):
        if side.outside:
            side.outside.catch_up(live, seat)
    return hand, key


def _lone_player(seated: list[Entrant]) -> Player | None:
    """Gives the player that may play on. Each would compile the step anew, so it must be alone."""
    ours = list({side.player for side in seated if not side.outside})
    return ours[0] if len(ours) == 1 and ours[0].is_compiled else None


@cache
def _plain_actions(env: Env) -> set[int]:
    """The discards and the pass, of which a hand's notes say nothing."""
    return {n for n, name in enumerate(env.action_names) if name.startswith(("discard", "pass"))}


def _at_the_end(live: LiveGame) -> State:
    ended = internals.with_table(live.state, live.final_table or live.table)
    return replace(ended, terminated=jnp.bool_(live.is_over))
