"""Other projects' engines, where they are installed."""

import importlib.util
import random
import time
from collections.abc import Callable

import loky

from mjenv.env.env import Env
from mjenv.env.internals import traits_of
from mjenv_benchmarks.timing import ROUNDS, Timing
from mjenv_benchmarks.workloads import Engine


def _pgx() -> Engine:
    import pgx
    from pgx.experimental import auto_reset

    return Engine(pgx.make("sparrow_mahjong"), auto_reset)


def _mahjax() -> Engine:
    import mahjax
    from mahjax.wrappers.auto_reset_wrapper import auto_reset

    env = mahjax.make("red_mahjong", round_mode="single", observe_type="dict")
    return Engine(env, auto_reset, env.observe)


JAX_PEERS: dict[str, Callable[[], Engine]] = {"pgx": _pgx, "mahjax": _mahjax}
_PEERS = {"two_sets": ("pgx",), "four_sets": ("mahjax", "riichienv")}


def installed_peers(envs: list[Env]) -> list[str]:
    """pgx for the Sparrow games; the riichi engines for the others, which have no closer peer."""
    encodings = {traits_of(env).encoding for env in envs}
    names = [name for each, peers in _PEERS.items() if each in encodings for name in peers]
    return [name for name in names if importlib.util.find_spec(name)]


def time_riichienv(seconds: float, cores: int) -> Timing:
    """Times RiichiEnv's Rust engine and feature encoder, with a process on each of some cores."""
    with loky.ProcessPoolExecutor(cores, env={"JAX_PLATFORMS": "cpu"}) as pool:
        rounds = [list(pool.map(_riichienv_rate, [seconds] * cores)) for _ in range(1 + ROUNDS)]
    return Timing([sum(rates) for rates in rounds[1:]])


def _riichienv_rate(seconds: float) -> float:
    from riichienv import RiichiEnv

    choose = random.Random(0).choice
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds or not steps:
        env = RiichiEnv(game_mode="4p-red-single", skip_mjai_logging=True)
        views = env.reset()
        while not env.done():
            for view in views.values():
                view.encode()
            steps += len(views)
            views = env.step({seat: choose(view.legal_actions()) for seat, view in views.items()})
    return steps / elapsed
