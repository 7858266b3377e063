"""`mjenv train`."""

import os
import shlex
import typing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import jax
from tyro.conf import Positional, UseAppendAction, arg

import mjenv_agents
from mjenv._util.validation import choose, require
from mjenv.cli.flags import AgentFlags, named_values, read_value
from mjenv_agents.training.config import Config

_VISIBLE_DEVICES = "jax_cuda_visible_devices", "jax_rocm_visible_devices"


@dataclass(frozen=True)
class Train(AgentFlags):
    """Train an agent by PPO.

    Example: mjenv train sparrow_mahjong --out runs/first --steps 5000000
    """

    id_or_config: Positional[str]
    """An environment's id, or a TOML file of settings."""
    out: Path
    """The folder for metrics and checkpoints."""
    steps: int | None = None
    """Decisions to train on, over all tables."""
    seed: int | None = None
    set: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="KEY=VALUE")] = ()
    """Any key of a config, such as tables=1024 or network_options.width=64."""
    accelerator: bool = False
    """Use the keys under [accelerator] in the config file, which scale it to a GPU or TPU."""
    resume: bool = False
    """Go on from the folder's checkpoint. Give its settings again, perhaps with more --steps."""
    overwrite: bool = False
    """Replace a run that is already in the folder."""
    tensorboard: bool = False
    """Also write the metrics for TensorBoard."""
    hosts: int = 1
    """How many hosts run this command together."""
    host_index: int | None = None
    """This host's number, from 0. JAX finds it by itself on a TPU pod and under Slurm."""
    coordinator: str | None = None
    """HOST:PORT of host 0, likewise."""

    def run(self) -> None:
        name = self.id_or_config
        is_file = name.lower().endswith(".toml") or Path(name).is_file()
        require(is_file or not self.accelerator, "--accelerator needs a config file, not an id")
        config = (
            Config.from_file(name, accelerator=self.accelerator) if is_file else Config(env=name)
        )
        settings = config.to_dict()
        for key, text in named_values(self.set, "--set"):
            settings = with_setting(settings, key, text)
        config = Config.from_dict(settings)
        config = replace(
            config,
            options=config.options | self.rule_options(),
            steps=config.steps if self.steps is None else self.steps,
            seed=config.seed if self.seed is None else self.seed,
            tensorboard=config.tensorboard or self.tensorboard,
        )
        mjenv_agents.train(config, self.out, resume=self.resume, overwrite=self.overwrite)
        if jax.process_index() != 0:
            return
        flags = [f"--option={name}={value}" for name, value in config.options.items()]
        flags += [f"--import={module}" for module in self.imports]
        # A bare name could be a bot's.
        folder = str(self.out) if len(self.out.parts) > 1 else f"./{self.out}"
        command = shlex.join(["mjenv", "eval", config.env, "--agent", folder, *flags])
        print(f"Saved in {self.out}. To measure it: {command}")

    def before_imports(self) -> None:
        """Joins the other hosts, which must be done before a user's module can start JAX."""
        require(self.hosts > 0, f"--hosts must be above 0, not {self.hosts}")
        require(0 <= (self.host_index or 0) < self.hosts, "--host-index must be below --hosts")
        require(self.hosts > 1 or not self.coordinator, "--coordinator needs --hosts above 1")
        if self.hosts > 1:
            address = self.coordinator
            host, _, port = (address or "").rpartition(":")
            require(not address or (host and port.isdecimal()), "--coordinator takes HOST:PORT")
            # JAX would listen on every interface, even for a coordinator on loopback.
            listens_on = address if host in ("localhost", "127.0.0.1", "[::1]") else None
            jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
            visible = {name: jax.config.values[name] for name in _VISIBLE_DEVICES}
            jax.distributed.initialize(
                address, self.hosts, self.host_index, coordinator_bind_address=listens_on
            )
            # Under Slurm, JAX keeps one GPU for each process, even for the only one on its host.
            if os.environ.get("SLURM_STEP_NUM_NODES") == str(self.hosts):
                for name, value in visible.items():
                    jax.config.update(name, value)


def with_setting(config: dict[str, Any], key: str, text: str) -> dict[str, Any]:
    """Changes one key of a config's dict to a value from the command line."""
    table, is_inner, name = key.partition(".")
    if is_inner:
        table = choose(table, ("options", "network_options"), "table of the config")
        return config | {table: config.get(table, {}) | {name: read_value(text)}}
    hint, value = typing.get_type_hints(Config).get(key), read_value(text)
    if text.lower() == "none" and type(None) in typing.get_args(hint):
        value = None
    elif hint in (str, str | None):
        value = text
    elif hint == tuple[str, ...] and not text.startswith("["):
        value = text.split(",")
    elif typing.get_origin(hint) is tuple and not isinstance(value, list):
        value = [value]
    return config | {key: value}
