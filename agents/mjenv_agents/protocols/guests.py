"""Outside bots by name."""

from collections.abc import Callable

from mjenv.core.rules import Rules
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.records.formats.mjai import require_mjai
from mjenv.records.live.botzone_client import require_botzone
from mjenv_agents.protocols.botzone_guest import BotzoneGuest
from mjenv_agents.protocols.mjai_guest import PROTOCOLS, MjaiGuest
from mjenv_agents.protocols.outside import OutsideBot

_PROTOCOLS: dict[str, tuple[type[OutsideBot], Callable[[Rules], None]]] = {
    **dict.fromkeys(PROTOCOLS, (MjaiGuest, require_mjai)),
    "botzone": (BotzoneGuest, require_botzone),
}


def is_outside(agent: str) -> bool:
    return agent.startswith(tuple(f"{protocol}:" for protocol in _PROTOCOLS))


def guest(agent: str, env: Env, timeout: float) -> OutsideBot:
    kind, require_spoken = _PROTOCOLS[agent.partition(":")[0]]
    require_spoken(rules_of(env))
    return kind(agent, timeout)
