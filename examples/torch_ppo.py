"""PPO in PyTorch on the vector env: Sparrow against random opponents.

It needs `pip install torch`, and mjenv's extra `gymnasium`.
"""

import torch
import tyro
from torch import Tensor, nn
from torch.distributions import Categorical

import mjenv
import mjenv_agents

TABLES, STEPS, MINIBATCHES, GAE_LAMBDA = 1024, 8, 8, 0.9


class ActorCritic(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Categorical, Tensor]:
        x = self.body(observation.float())
        return Categorical(logits=self.actor(x).masked_fill(mask == 0, -1e9)), self.critic(x)[:, 0]


def learn(network: ActorCritic, optimiser: torch.optim.Optimizer, data: list[Tensor]) -> None:
    for rows in torch.randperm(len(data[0])).chunk(MINIBATCHES):
        observation, mask, action, old, advantage, target = (each[rows] for each in data)
        policy, value = network(observation, mask)
        ratio = (policy.log_prob(action) - old).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
        optimiser.zero_grad()
        ((value - target).square() - gain - 0.01 * policy.entropy()).mean().backward()
        optimiser.step()


def main(updates: int = 200, seed: int = 0) -> list[float]:
    """Prints, and returns, the points a hand during each update."""
    torch.manual_seed(seed)
    game = mjenv.make("sparrow_mahjong")
    envs = mjenv.to_gymnasium_vector(game, mjenv_agents.load("random", game), TABLES)
    (observation, info), history = envs.reset(seed=seed), []
    network = ActorCritic(observation[0].size, game.num_actions)
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for number in range(updates):
        steps = []
        with torch.no_grad():
            for _ in range(STEPS):
                seen = torch.from_numpy(observation), torch.from_numpy(info["action_mask"])
                policy, value = network(*seen)
                action = policy.sample()
                observation, reward, ended, _, info = envs.step(action.numpy())
                results = torch.from_numpy(reward), torch.from_numpy(ended)
                steps.append((*seen, action, policy.log_prob(action), value, *results))
            *choices, values, rewards, ends = map(torch.stack, zip(*steps, strict=True))
            later = network(torch.from_numpy(observation), torch.from_numpy(info["action_mask"]))[1]
        advantages, advantage = torch.zeros_like(values), torch.zeros(TABLES)
        for step in reversed(range(STEPS)):
            advantage = (
                rewards[step] - values[step] + (later + GAE_LAMBDA * advantage) * ~ends[step]
            )
            advantages[step], later = advantage, values[step]
        data = *choices, advantages, advantages + values
        learn(network, optimiser, [each.flatten(0, 1) for each in data])
        history.append(float(game.reward_scale * rewards.sum() / ends.sum()))
        print(f"update {number + 1}: {history[-1]:+.2f} points a hand")
    return history


if __name__ == "__main__":
    tyro.cli(main)
