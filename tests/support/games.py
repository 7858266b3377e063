"""Playing games for tests. Every env is compiled once, for one batch size."""

import functools

import jax
import numpy as np

import mjenv
import mjenv_agents
from mjenv.records import playback

TABLES = playback.HANDS_AT_ONCE  # so that replays use the same programs
PUBLIC = (
    "current_player",
    "observation",
    "rewards",
    "terminated",
    "truncated",
    "legal_action_mask",
)


@functools.cache
def batched(env):
    """`init` and `step` for `TABLES` tables."""
    return jax.jit(jax.vmap(env.init)), functools.partial(playback.batched_step, env)


_OPTIMISED = {"xla_backend_optimization_level": 3}


def batched_policy(env, name):
    """Rules with the same planes and actions share a policy. It plays legally under any."""
    return _batched_policy(_plainest(env), name)


@functools.cache
def _plainest(env):
    plain = mjenv.make(env.id)
    is_alike = (plain.plane_names, plain.action_names) == (env.plane_names, env.action_names)
    return plain if is_alike else env


@functools.cache
def _batched_policy(env, name):
    if name == "ppo":
        return lambda observation, mask, _: batched_probabilities(env)(observation, mask).argmax(-1)
    return jax.jit(jax.vmap(mjenv_agents.load(name, env)), compiler_options=_OPTIMISED)


@functools.cache
def batched_probabilities(env, name="ppo"):
    """Those of shipped weights."""
    return jax.jit(jax.vmap(mjenv_agents.load(name, env).probabilities))


def on_host(tree):
    """Does what `jax.device_get` does, which would add half again to the time of a step."""
    return jax.tree.map(np.asarray, tree)


def keys(seed):
    return jax.random.split(jax.random.PRNGKey(seed), TABLES)


def random_actions(rng, mask):
    return np.argmax(rng.random(mask.shape) * mask, axis=-1).astype(np.int32)


def clustered(rng, tiles, kinds):
    """A shuffle that often keeps like tiles together, which makes kongs and big hands common."""
    order = rng.permutation(64) if rng.random() < 0.5 else np.roll(np.arange(64), rng.integers(34))
    order = np.argsort(np.argsort(order[np.unique(kinds)]))[
        np.unique(kinds, return_inverse=True)[1]
    ]
    return tiles[np.argsort(order + rng.normal(0, rng.choice([2, 4, 8, 1000, 1000]), len(tiles)))]


def playout(env, seed, bot_share=0.8, start=None, eager_share=0, first=None):
    """Yield (state, actions, next state) on the host, until every table has finished.

    `greedy` makes `bot_share` of the moves, so that hands are won; the others are random.
    Then, `eager_share` of the time, any call, kong or declaration on offer is made instead.
    The agent named `first`, if any, makes all the moves of player 0.
    """
    init, step = batched(env)
    rng, unused = np.random.default_rng(seed), keys(seed)
    state = on_host(init(keys(seed)) if start is None else start)
    while not state.terminated.all():
        actions = random_actions(rng, state.legal_action_mask)
        seen = state.observation, state.legal_action_mask
        if bot_share:
            chosen = batched_policy(env, "greedy")(*seen, unused)
            actions = np.where(rng.random(TABLES) < bot_share, chosen, actions)
        if eager_share:
            is_bold = [not name.startswith(("discard", "pass")) for name in env.action_names]
            bold = state.legal_action_mask & is_bold
            is_eager = bold.any(-1) & (rng.random(TABLES) < eager_share)
            actions = np.where(is_eager, random_actions(rng, bold), actions)
        if first:
            chosen = batched_policy(env, first)(*seen, unused)
            actions = np.where(state.current_player == 0, chosen, actions)
        after = on_host(step(state, actions))
        yield state, actions, after
        state = after


@functools.cache
def whole_games(env, seed=11):
    """The states as [step, table] and the actions as [step, table], of eager play to the end."""
    steps = list(playout(env, seed, eager_share=0.5))
    states = [before for before, _, _ in steps] + [steps[-1][2]]
    return jax.tree.map(lambda *x: np.stack(x), *states), np.stack([x for _, x, _ in steps])


def saved_game(env, table, **more):
    states, actions = whole_games(env)
    return mjenv.Record.from_play(env, lane(states, (0, table)), actions[:, table], **more)


def final_states(env, seed, **how):
    for _, _, state in playout(env, seed, **how):  # noqa: B007
        pass
    return state


def lane(tree, index):
    return jax.tree.map(lambda x: x[index], tree)


def assert_same(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def public(state):
    return {name: np.asarray(getattr(state, name)) for name in PUBLIC}


def legal(env, state):
    return {env.action_names[action] for action in np.flatnonzero(state.legal_action_mask)}


def tile_names(env, tiles):
    return [env._rules.flow.tiles.name(int(tile)) for tile in tiles]


def patterns(env, outcome, player):
    counts = zip(env.pattern_names, outcome.patterns[player].tolist(), strict=True)
    return {name: count for name, count in counts if count}
