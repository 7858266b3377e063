"""Clones `greedy` in PyTorch from a dataset of its Sparrow games, then improves it by self-play.

It needs `pip install torch`.
"""

import numpy as np
import torch
import tyro
from torch import Tensor, nn
from torch.distributions import Categorical

import mjenv
import mjenv_agents

TABLES, STEPS, BATCH = 1024, 32, 2048


class ActorCritic(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        layers = nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU()
        self.body = nn.Sequential(nn.Flatten(), *layers)
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, observation: np.ndarray, mask: np.ndarray) -> tuple[Categorical, Tensor]:
        x = self.body(torch.from_numpy(observation).float())
        logits = self.actor(x).masked_fill(~torch.from_numpy(mask), -1e9)
        return Categorical(logits=logits, validate_args=False), self.critic(x)[:, 0]


def take_a_step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.mean().backward()
    optimiser.step()


def clone(network: ActorCritic, data: mjenv.Dataset, epochs: int) -> None:
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(epochs):
        for rows in torch.randperm(len(data)).split(512):
            batch = data[rows.numpy()]
            policy, value = network(batch["observation"], batch["legal_action_mask"])
            action, target = (torch.from_numpy(batch[name]) for name in ("action", "return"))
            take_a_step(optimiser, (value - target).square() - policy.log_prob(action))


def fine_tune(network: ActorCritic, tables: mjenv.SelfPlayEnv, updates: int, seed: int) -> None:
    optimiser, turn = torch.optim.Adam(network.parameters(), 5e-4), tables.reset(seed)
    for _ in range(updates):
        played = []
        for _ in range(STEPS):
            with torch.no_grad():
                policy, value = network(turn.observation, turn.legal_action_mask)
            before, action = turn, policy.sample()
            turn = tables.step(action.numpy())
            played.append((*before[:3], action, *turn[3:], value, policy.log_prob(action)))
        *fields, values, old = map(np.stack, zip(*played, strict=True))
        steps = mjenv.Transition(*fields)
        advantages, is_known = map(np.array, mjenv_agents.advantages(steps, values))
        data = [x[is_known] for x in (*steps[:2], steps.action, old, advantages, values)]
        for rows in torch.randperm(len(data[0])).split(BATCH):
            observation, mask, *rest = (x[rows.numpy()] for x in data)
            action, old, advantage, expected = map(torch.from_numpy, rest)
            policy, value = network(observation, mask)
            ratio, lead = (policy.log_prob(action) - old).exp(), advantage / advantages.std()
            gain = torch.minimum(ratio * lead, ratio.clamp(0.8, 1.2) * lead)
            take_a_step(optimiser, 10 * (value - expected - advantage).square() - gain)


def main(games: int = 5000, epochs: int = 4, updates: int = 100, seed: int = 0) -> list[float]:
    """Prints, and returns, the points a hand against two `greedy` after each of the two stages."""
    torch.manual_seed(seed)
    env = mjenv.make("sparrow_mahjong")
    greedy, results = mjenv_agents.load("greedy", env), []
    network = ActorCritic(int(np.prod(env.observation_shape)), env.num_actions)

    @torch.no_grad()
    def choose(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return network(observations, masks)[0].mode.numpy()

    def measure(stage: str) -> None:
        report = mjenv_agents.evaluate(env, mjenv_agents.NumpyAgent(choose), greedy, deals=3000)
        print(f"{stage}: {report.mean:+.2f} +/- {report.ci95:.2f} points a hand against greedy")
        results.append(report.mean)

    clone(network, mjenv.dataset(greedy, env, games=games, seed=seed), epochs)
    measure("cloned")
    fine_tune(network, mjenv.to_self_play(env, TABLES), updates, seed)
    measure("fine-tuned")
    return results


if __name__ == "__main__":
    tyro.cli(main)
