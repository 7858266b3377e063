"""`mjenv play`."""

import importlib.util
import ipaddress
import secrets
import socket
from dataclasses import dataclass

import jax.numpy as jnp
from tyro.conf import Positional

import mjenv
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import AgentFlags
from mjenv_agents.loading import load
from mjenv_agents.policy import seed_key
from mjenv_agents.web.game import Game

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@dataclass(frozen=True)
class Play(AgentFlags):
    """Play against bots or a checkpoint in the browser.

    Example: mjenv play riichi --agent ppo --option episode=match
    """

    id: Positional[str]
    """The environment."""
    agent: str = "greedy"
    """Takes the other seats and gives the hints: random, greedy, careful, ppo, a run's folder or
    py:MODULE:FACTORY."""
    host: str = "127.0.0.1"
    """The one address or name to listen on and answer to. Whoever can reach it can play."""
    port: int = 8000
    """0 picks a free one."""
    seed: int | None = None
    """By default the deals are new each time."""

    def run(self) -> None:
        has_extra = all(map(importlib.util.find_spec, ("fastapi", "uvicorn")))
        require(has_extra, "this needs mjenv's extra `play`: pip install fastapi uvicorn")
        import uvicorn

        from mjenv_agents.web.server import application

        env = mjenv.make(self.id, **self.rule_options())
        fresh = jnp.array([secrets.randbits(32), secrets.randbits(32)], jnp.uint32)
        agent, key = load(self.agent, env), fresh if self.seed is None else seed_key(self.seed)
        with self._listen() as listener:
            print("Compiling the game. The first time, that can take a minute.", flush=True)
            hosts = _LOOPBACK if self.host in _LOOPBACK else {self.host.lower()}
            app = application(Game(env, agent, key), f"{env.id} against {self.agent}", hosts)
            host = f"[{self.host}]" if ":" in self.host else self.host
            print(f"Open http://{host}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
            uvicorn.Server(uvicorn.Config(app, log_config=None)).run([listener])

    def _listen(self) -> socket.socket:
        require(0 <= self.port < 1 << 16, f"--port must be 0 to 65535, not {self.port}")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            address = socket.getaddrinfo(self.host, self.port, family)[0][4][0]
            is_one = not ipaddress.ip_address(address).is_unspecified
            require(is_one, f"--host takes the address that browsers will use, not {self.host}")
            listener = socket.create_server((self.host, self.port), family=family)
        except UnicodeError:
            raise InputError(f"--host takes an address or a name, not {self.host!r}") from None
        except OSError as error:
            raise InputError(
                f"cannot listen on {self.host}:{self.port}: {error.strerror}"
            ) from None
        # Without this, each reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
