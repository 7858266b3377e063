"""Checking a game's options and filling in their defaults."""

from types import SimpleNamespace as Rules


def choose(choices: dict[str, tuple], given: dict) -> Rules:
    """`choices` lists each option's values, default first."""
    for name, value in given.items():
        if name not in choices:
            raise ValueError(f"unknown option {name!r}")
        if value not in choices[name]:
            raise ValueError(f"{name} must be one of {choices[name]}, not {value!r}")
    return Rules(**{name: values[0] for name, values in choices.items()} | given)


def resolve(choices: dict[str, tuple], given: dict) -> Rules:
    """Like `choose`, for a game that also has `max_hands`, which follows from `rounds`."""
    rules = choose(choices, {name: value for name, value in given.items() if name != "max_hands"})
    rules.max_hands = given.get("max_hands", 16 * rules.rounds)
    if rules.max_hands < 4 * rules.rounds:
        raise ValueError("max_hands must be at least 4 * rounds")
    return rules
