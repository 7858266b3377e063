"""What is pinned of each game's agents in tests/stored/agents.json."""

import hashlib

import numpy as np

from mjenv import registry
from mjenv_benchmarks import pins
from tests.support import games

FIRST_WEIGHTS = dict(zip(registry.BUILT_IN, [*["ppo_v1"] * 6, *["ppo_v2"] * 3, "ppo"], strict=True))


def play_of_agents(env):
    """A digest of `greedy`'s moves, and at each step the mean action of the first weights."""
    init, step = games.batched(env)
    weights = FIRST_WEIGHTS[env.id]
    state, digest, means = init(pins.KEYS), hashlib.sha256(), []
    for _ in range(48 if env._rules.flow.allows_melds else 12):
        seen = state.observation, state.legal_action_mask
        actions = np.asarray(games.batched_policy(env, "greedy")(*seen, pins.KEYS))
        digest.update(actions.tobytes())
        chances = np.asarray(games.batched_probabilities(env, weights)(*seen), np.float64)
        means.append(round((chances @ np.arange(env.num_actions)).mean(), 5))
        state = step(state, actions)
    return {"greedy": digest.hexdigest()[:16], "ppo": means}
