"""The flags by which every command takes rule options."""

import tomllib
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
        for setting in self.option:
            name, equals, text = (part.strip() for part in setting.partition("="))
            require(bool(equals), f"--option takes NAME=VALUE, not {setting!r}")
            # That name is the first argument of `make`.
            require(name != "env_id", "unknown option 'env_id'")
            options[name] = _read_value(text)
        return options


def _read_value(text: str) -> Any:
    literal = text.lower().replace("(", "[").replace(")", "]")
    if "," in literal and not literal.startswith("["):
        literal = f"[{literal}]"
    try:
        return tomllib.loads(f"value = {literal}")["value"]
    except (ValueError, RecursionError):
        return text
