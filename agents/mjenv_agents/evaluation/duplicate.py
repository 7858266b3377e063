"""The duplicate format of Botzone's competitions: four agents play each wall in every seating."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from mjenv.env.env import Env
from mjenv_agents.evaluation import arena, host_arena
from mjenv_agents.evaluation.games import game_keys
from mjenv_agents.evaluation.hands import Hands, Playing
from mjenv_agents.evaluation.host_arena import Entrant, GameStart
from mjenv_agents.evaluation.report import interval, require_legal_play


@dataclass(frozen=True)
class Standing:
    """One agent's totals over the walls."""

    agent: str
    ranking_points: float
    score: int
    mean: float  # ranking points a wall
    ci95: float  # of `mean`, with each wall as one sample


def seatings(env: Env) -> list[tuple[int, ...]]:
    """Each lists the agent that every player is."""
    return [*permutations(range(env.num_players))]


def play(
    env: Env,
    sides: Sequence[Entrant],
    walls: int,
    seed: int,
    tables: int,
    save: host_arena.Save | None,
) -> Playing:
    """Yields each wall's hands. The walls take the round winds in turn."""
    key, orders = arena.deals_key(seed, walls), seatings(env)

    def set_up(wall: int, number: int) -> GameStart:
        wall_key, choice_key = game_keys(key, wall, number)
        passes = env.num_players * (wall % 4)
        return GameStart(
            env.init_from(env.wall(env.init(wall_key)), passes=passes),
            choice_key,
            orders[number],
            0,
        )

    return host_arena.play_games(env, sides, set_up, walls, len(orders), tables, save)


def standings(env: Env, names: Sequence[str], hands: Hands) -> list[Standing]:
    """Gives 4, 3, 2 and 1 points by each wall's summed scores. Scores also break ties."""
    from scipy import stats  # slow to import, and only needed here

    require_legal_play(hands)
    orders = np.array(seatings(env))
    gains = (hands.scores_after - env.starting_points).reshape(-1, *orders.shape)
    scores = np.take_along_axis(gains, np.argsort(orders)[None], -1).sum(1)  # [wall, agent]
    points = stats.rankdata(scores, axis=-1)
    found = [
        Standing(name, float(own.sum()), int(score.sum()), *interval(own, swing=1))
        for name, own, score in zip(names, points.T, scores.T, strict=True)
    ]
    return sorted(found, key=lambda each: (-each.ranking_points, -each.score))
