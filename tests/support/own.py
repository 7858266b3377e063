"""A user's module: networks and agents of their own, for Sparrow unless they say otherwise."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

import mjenv_agents

DORA, OWN_RIVER, RIVERS = 5, 6, slice(6, 9)  # Sparrow's planes


def glimpse(planes):
    """Shows a cue at a player's first decision of a hand, and nothing after it."""
    cue = (planes[:, DORA].argmax() + planes[:, RIVERS].sum()) % 2
    return ((2.0 * cue - 1) * ~planes[:, OWN_RIVER].any())[None]


def follows_the_cue(before, action, after):
    """Pays for the lowest or highest discard, by the cue that the player saw earlier."""
    planes, mask = before.observation, before.legal_action_mask
    cue = (planes[:, DORA].argmax() + before._step_count % 3) % 2
    wanted = jnp.where(cue, 10 - mask[::-1].argmax(), mask.argmax())
    is_paid = (action == wanted) & planes[:, OWN_RIVER].any()
    return (jnp.arange(3) == before.current_player) * is_paid * 1.0


def leaning(hidden):
    """Makes logits that rise or fall with the kind, and a value."""
    slope, value = nn.Dense(2)(hidden)
    return slope * jnp.arange(11), value


class Forgetful(nn.Module):
    inputs = staticmethod(glimpse)

    @nn.compact
    def __call__(self, cue):
        return leaning(jnp.tanh(nn.Dense(8)(cue)))


class Mindful(Forgetful):
    @nn.nowrap
    def initial_memory(self):
        return jnp.zeros(8)

    @nn.compact
    def __call__(self, cue, memory):
        memory, hidden = nn.GRUCell(8)(memory, cue)
        return *leaning(hidden), memory


class Omnivore(nn.Module):
    """Reads every kind of input, has a privileged critic, and remembers. It plays any game."""

    num_actions: int
    width: int = 8

    inputs = ("planes", "tokens", "features")
    critic_inputs = "hidden"

    @nn.nowrap
    def initial_memory(self):
        return {"trace": jnp.zeros(self.width)}

    @nn.compact
    def __call__(self, inputs, memory, critic_inputs):
        planes, tokens, features = inputs
        x = nn.Dense(self.width)(planes.ravel()) + nn.Dense(self.width)(features.table)
        x = jnp.tanh(x + nn.Embed(128, self.width)(tokens.tile).mean(0) + memory["trace"])
        logits = nn.Dense(self.num_actions)(x) + nn.Dense(1)(features.by_action())[:, 0]
        return logits, nn.Dense(1)(jnp.concatenate([x, critic_inputs.ravel()])), {"trace": x}


mjenv_agents.register_network("forgetful", lambda env: Forgetful())
mjenv_agents.register_network("mindful", lambda env: Mindful())
mjenv_agents.register_network("omnivore", lambda env, **more: Omnivore(env.num_actions, **more))


# The four agents below throw their lowest and highest tile by turns. Each counts in its own way.
def by_turns(mask, turn, xp):
    lowest, highest = mask.argmax(-1), mask.shape[-1] - 1 - mask[..., ::-1].argmax(-1)
    return xp.where(turn % 2, highest, lowest)


def own_discards(env, tokens):
    return ((tokens.role == env.token_roles.index("discard")) & (tokens.player == 1)).sum(-1)


def by_tokens(env):
    def policy(tokens, mask, key):
        return by_turns(mask, own_discards(env, tokens), jnp)

    policy.inputs = "tokens"
    return policy


def by_memory(env):
    def policy(planes, mask, key, turn):
        return by_turns(mask, turn, jnp), turn + 1

    policy.initial_memory = lambda: 0
    return policy


def numpy_by_tokens(env):
    def choose(tokens, masks):
        assert type(masks) is np.ndarray and masks.ndim == 2
        return by_turns(masks, own_discards(env, tokens), np)

    return mjenv_agents.NumpyAgent(choose, inputs="tokens")


def numpy_by_memory(env):
    def choose(planes, masks, turns):
        return by_turns(masks, turns, np), turns + 1

    return mjenv_agents.NumpyAgent(choose, initial_memory=lambda: 0)
