"""Builds the API reference from the docstrings. `make generated` writes it to docs."""

import inspect
import re

import mjenv
import mjenv.kit
import mjenv_agents
from tests.support.surface import KIT_MEMBERS

INTRODUCTION = """# API reference

This page is built from the docstrings. Examples assume `import jax, mjenv, mjenv_agents`. A shape
such as `bool[kind, plane]` is that of one table; the [glossary](glossary.md) explains the words.
[Adding a variant](../change-rules/new-variant.md) describes the members of `mjenv.kit`."""


def documented():
    """Each public function and class, and the documented members of those outside the kit."""
    for package in (mjenv, mjenv_agents, mjenv.kit):
        for name in package.__all__:
            value = getattr(package, name)
            if inspect.isfunction(value) or (inspect.isclass(value) and name not in KIT_MEMBERS):
                yield f"{package.__name__}.{name}", value, list(members(value))


def members(kind):
    fields = {*getattr(kind, "_fields", ()), *getattr(kind, "__dataclass_fields__", ()), "replace"}
    for name in vars(kind) if inspect.isclass(kind) else ():
        member = getattr(kind, name, None)
        if not name.startswith("_") and name not in fields and member.__doc__:
            yield name, member


def call(name, value):
    if not callable(value) or (inspect.isclass(value) and "Args:" not in value.__doc__):
        return name
    shown = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return name + re.sub("<function .*?>", "...", str(inspect.Signature(shown)))


def markdown(value):
    summary, *sections = re.split(r"^(\w+):\n", inspect.cleandoc(value.__doc__), flags=re.M)
    parts = [summary.strip()]
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        text = inspect.cleandoc("\n" + indented)
        if title == "Example":
            parts.append(f"```pycon\n{text}\n```")
        elif title == "Returns":
            parts.append(f"Returns: {text}")
        else:
            entries = re.sub(r"^([\w*]+): ", r"- `\1`: ", text, flags=re.M).replace(
                "\n    ", "\n  "
            )
            parts.append(entries if title == "Args" else f"{title}:\n\n{entries}")
    return "\n\n".join(parts)


def page():
    parts = [INTRODUCTION]
    for name, value, its_members in documented():
        parts += [f"## {name}", *[f"`{call(name, value)}`"] * (call(name, value) != name)]
        parts.append(markdown(value))
        brief = [(call(*each), markdown(each[1])) for each in its_members]
        if rows := [f"| `{head}` | {text} |" for head, text in brief if "\n" not in text]:
            parts.append("\n".join(["| Member | Meaning |", "|---|---|", *rows]))
        parts += [f"### `{head}`\n\n{text}" for head, text in brief if "\n" in text]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
