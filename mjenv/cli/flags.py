"""The flags that commands share: rule options, and modules to import."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import tyro

from mjenv._util.validation import require


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    preset: str | None = None
    """A named set of rules."""
    option: Annotated[
        tuple[str, ...], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="NAME=VALUE")
    ] = ()
    """A rule option, such as num_players=4."""

    def rule_options(self) -> dict[str, Any]:
        """Turns the flags into keywords of `mjenv.make`."""
        options: dict[str, Any] = {"preset": self.preset} if self.preset else {}
        for name, text in named_values(self.option, "--option"):
            # That name is the first argument of `make`.
            require(name != "env_id", "unknown option 'env_id'")
            options[name] = read_value(text)
        return options


@dataclass(frozen=True, kw_only=True)
class AgentFlags(RuleFlags):
    imports: Annotated[
        tuple[str, ...], tyro.conf.UseAppendAction, tyro.conf.arg(name="import", metavar="MODULE")
    ] = ()
    """A module to import first, which may register networks and variants."""


def named_values(settings: Iterable[str], flag: str) -> Iterator[tuple[str, str]]:
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        require(equals, f"{flag} takes NAME=VALUE, not {setting!r}")
        yield name, text


def read_value(text: str) -> Any:
    """Reads a number, a truth value or a list as TOML does, and leaves anything else as text."""
    if not text.startswith(("'", '"', '["', "['")):
        literal = text.lower().replace("(", "[").replace(")", "]")
        literal = f"[{literal}]" if "," in literal and not literal.startswith("[") else literal
    else:
        literal = text
    try:
        return tomllib.loads(f"value = {literal}")["value"]
    except (ValueError, RecursionError):
        return text
