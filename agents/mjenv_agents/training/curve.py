"""The learning curve: the learner measured against a fixed opponent, now and then."""

from mjenv_agents.evaluation.arena import Arena
from mjenv_agents.evaluation.hands import joined
from mjenv_agents.evaluation.report import summarise
from mjenv_agents.networks.network import Network, NetworkPolicy, Weights
from mjenv_agents.policy import Policy
from mjenv_agents.training.config import Config

_LEAST_ITERATIONS_APART = 10
_SEED = 2**32 - 1  # These deals shape a user's choices, so they are not those of `eval`.


class Curve:
    def __init__(self, config: Config, network: Network, opponent: Policy) -> None:
        self._config, self._network = config, network
        self._arena, self._opponent = Arena(network.env), opponent

    def has_point_at(self, iteration: int) -> bool:
        warm = self._config.teacher_iterations
        length = self._config.iterations - warm
        times = min(self._config.evaluations, length // _LEAST_ITERATIONS_APART)
        return times > 0 and (iteration == warm or is_due(iteration - warm, length, times))

    def measure(self, weights: Weights) -> dict[str, float]:
        learner, deals = NetworkPolicy(weights, self._network), self._config.evaluation_deals
        hands = joined([*self._arena.play(learner, self._opponent, deals, _SEED)])
        report = summarise(self._network.env, hands)
        return {"eval_mean": report.mean, "eval_ci95": report.ci95}


def is_due(done: int, length: int, times: int) -> bool:
    """Whether it is time for something that happens so many `times`, evenly and last at the end."""
    return done > 0 and done * times // length > (done - 1) * times // length
