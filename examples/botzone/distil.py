"""Teaches the network of entry.py to play as any agent does, and writes the file to upload.

Run it with: python examples/botzone/distil.py --agent ppo --out upload.py
"""

import base64
import io
import runpy
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tyro
from jax import Array, lax
from jax.tree_util import Partial
from rich.progress import track

import mjenv
import mjenv_agents

ENTRY = Path(__file__).with_name("entry.py")
TABLES, STEPS, EPOCHS = 256, 128, 2
WIDTHS = 96, 48  # of the two hidden layers
WORTHS = 4  # how many learned ways of valuing the plans

_entry = runpy.run_path(str(ENTRY))
read, rate = (partial(_entry[name], jnp) for name in ("read", "rate"))


def first_weights(key: Array, inputs: int) -> dict[str, Array]:
    shapes = {
        "worths": (len(_entry["PLANS"]), WORTHS),
        "kernel0": (inputs + 3 * WORTHS, WIDTHS[0]),
        "kernel1": WIDTHS,
        "context": WIDTHS,
        "scores": (WIDTHS[1], 1 + WORTHS),
    }
    keys = dict(zip(shapes, jax.random.split(key, len(shapes)), strict=True))
    weights = {name: jax.nn.initializers.lecun_normal()(keys[name], shapes[name]) for name in keys}
    return weights | {f"bias{n}": jnp.zeros(width) for n, width in enumerate(WIDTHS)}


def student(weights: dict, planes: Array, mask: Array, key: Array) -> Array:
    """Plays as the entry does."""
    seen = read(planes, mask)
    return jnp.where(mask[-1], len(mask) - 1, seen["actions"][rate(weights, seen).argmax()])


def loss(weights: dict, seen: dict, action: Array) -> Array:
    """Measures the surprise at one decision. The first action is repeated to fill the rows."""
    is_listed = (seen["actions"] != seen["actions"][0]).at[0].set(True)
    logits = jnp.where(is_listed, rate(weights, seen), -jnp.inf)
    return -jax.nn.log_softmax(logits)[(seen["actions"] == action).argmax()]


def with_weights(weights: dict) -> str:
    """Gives the text of the entry with the weights in it."""
    np.savez_compressed(file := io.BytesIO(), **weights)
    encoded = base64.b85encode(file.getvalue()).decode()
    return ENTRY.read_text().replace('WEIGHTS = ""', f'WEIGHTS = "{encoded}"')


def main(
    agent: str = "ppo",
    out: Path = Path("upload.py"),
    steps: int = 2_000_000,
    deals: int = 2000,
    seed: int = 0,
) -> dict:
    """Imitates `steps` of an agent's self-play, and measures the result over `deals`, if any."""
    if out.exists() or not out.parent.is_dir():
        raise SystemExit(f"--out must name a new file in a folder that exists, not {out}")
    env = mjenv.make("mcr", preset="botzone")
    teacher, rollouts = mjenv_agents.load(agent, env), max(-(-steps // (TABLES * STEPS)), 1)
    rates = optax.linear_schedule(0.01, 0, rollouts * EPOCHS * STEPS)
    optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adam(rates, b2=0.99))

    @jax.jit
    def learn(weights: dict, state: optax.OptState, played: mjenv.Transition) -> tuple:
        views = played.observation, played.legal_action_mask
        seen = lax.map(lambda view: jax.vmap(read)(*view), views)

        def update(learner: tuple, step: Array) -> tuple:
            weights, state = learner
            batch = jax.tree.map(lambda x: x[step], (seen, played.action))
            gradients = jax.grad(lambda x: jax.vmap(partial(loss, x))(*batch).mean())(weights)
            changes, state = optimiser.update(gradients, state)
            return (optax.apply_updates(weights, changes), state), None

        return lax.scan(update, (weights, state), jnp.tile(jnp.arange(STEPS), EPOCHS))[0]

    deal_key, weights_key, play_key = jax.random.split(jax.random.key(seed), 3)
    tables = jax.jit(jax.vmap(env.init))(jax.random.split(deal_key, TABLES))
    example = jax.eval_shape(read, tables.observation[0], tables.legal_action_mask[0])
    weights = first_weights(weights_key, example["inputs"].shape[1])
    state, play = optimiser.init(weights), mjenv.rollout(env, teacher, STEPS)
    for key in track(jax.random.split(play_key, rollouts), "imitating"):
        tables, played = play(tables, key)
        weights, state = jax.block_until_ready(learn(weights, state, played))

    with out.open("x") as file:
        file.write(with_weights(weights))
    print(f"wrote {out}")
    for name in dict.fromkeys(("greedy", agent)) if deals else ():
        opponent = mjenv_agents.load(name, env)
        found = mjenv_agents.evaluate(env, Partial(student, weights), opponent, deals)
        print(f"against three {name}: {found.mean:+.2f} +/- {found.ci95:.2f} points a hand")
    return weights


if __name__ == "__main__":
    tyro.cli(main)
