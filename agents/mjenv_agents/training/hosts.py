"""Moving a run between the devices of one or more hosts and the memory of each."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding

from mjenv._devices.sharding import mesh_of
from mjenv._util.validation import require
from mjenv_agents.networks.network import Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.ppo import LAYOUT, Run
from mjenv_agents.training.resuming import StartingPoint

_NEW, _FAILED = -1, -2
# With fewer decisions of a minibatch on a core, averaging gradients is most of the work.
_LEAST_ON_A_CORE = 32


class StoppedTogether(KeyboardInterrupt):
    """Every host has been interrupted at the same point, so they can still save."""


def training_mesh(config: Config, is_recurrent: bool) -> Mesh:
    """Picks the config's `devices`, the same number on each host.

    By default those are as many as can share the tables evenly, and a minibatch.
    """
    hosts = jax.process_count()
    by_host = [[d for d in jax.devices() if d.process_index == host] for host in range(hosts)]
    most = hosts * min(map(len, by_host))
    least_share = _LEAST_ON_A_CORE if jax.default_backend() == "cpu" else 1
    shares = config.steps_per_iteration // config.minibatches // least_share
    if is_recurrent:
        shares = min(shares, config.tables // config.minibatches)
    useful = range(hosts, min(most, shares) + 1, hosts)
    count = config.devices or max((n for n in useful if config.tables % n == 0), default=hosts)
    require(count <= most, f"the config asks for {count} devices, but there are {most}")
    require(count % hosts == 0, f"{count} devices do not share out over {hosts} hosts")
    return mesh_of([device for devices in by_host for device in devices[: count // hosts]])


def is_first() -> bool:
    """The first host keeps the files."""
    return jax.process_index() == 0


def agree(decision: bool) -> bool:
    """The first host's decision. Every host must ask at the same point."""
    if jax.process_count() == 1:
        return decision
    return bool(multihost_utils.broadcast_one_to_all(np.int32(decision)))


@contextlib.contextmanager
def stopping_together() -> Iterator[Callable[[], None]]:
    """Holds back Ctrl-C and SIGTERM. It gives a check that raises them on every host at once."""
    if jax.process_count() == 1 or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return
    heard = [0]

    def check() -> None:
        if number := int(multihost_utils.process_allgather(np.int32(max(heard))).max()):
            raise StoppedTogether(number)

    with contextlib.ExitStack() as undoing:
        for each in (signal.SIGINT, signal.SIGTERM):
            usual = signal.signal(each, lambda number, _: heard.append(number))
            undoing.callback(signal.signal, each, usual)
        yield check


def together(find: Callable[[], StartingPoint]) -> StartingPoint:
    """Runs `find` on every host. All stop if one fails, or if they would start from other steps."""
    if jax.process_count() == 1:
        return find()
    mark = _FAILED
    try:
        start = find()
        mark = _NEW if start.steps is None else start.steps % (2**31 - 1)
    finally:
        marks = multihost_utils.process_allgather(np.int32(mark)).tolist()
    require(_FAILED not in marks, "another host refused this run: see its message")
    require(len(set(marks)) == 1, "to resume, every host needs the same checkpoint")
    return start


def from_first(weights: Weights) -> Weights:
    """The first host's weights. Every host must ask at the same point."""
    return weights if jax.process_count() == 1 else multihost_utils.broadcast_one_to_all(weights)


def gather(run: Run) -> Run:
    """The whole run as NumPy arrays. Every host must ask at the same point."""
    if jax.process_count() > 1:
        states, memories = multihost_utils.process_allgather((run.states, run.memories), tiled=True)
        run = replace(run, states=states, memories=memories)
    return jax.device_get(run)


def scatter(run: Run, mesh: Mesh) -> Run:
    """The inverse of `gather`."""

    def place(shares: jax.sharding.PartitionSpec, array: np.ndarray) -> jax.Array:
        sharding = NamedSharding(mesh, shares)
        return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)

    return jax.tree.map(place, jax.tree.broadcast(LAYOUT, run), run)
