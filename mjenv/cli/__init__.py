"""The `mjenv` command, and those of its commands that need no agent."""

from mjenv.cli.dispatch import main

__all__ = ["main"]
