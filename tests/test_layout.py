"""The shape of the source: who may import whom, and who may know which game is played."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

from mjenv import registry

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(file.relative_to((ROOT / folder).parent).with_suffix("").parts): file.read_text()
    for folder in ("mjenv", "agents/mjenv_agents", "benchmarks/mjenv_benchmarks")
    for file in (ROOT / folder).rglob("*.py")
}
LAYERS = [
    "mjenv._util",
    "mjenv._xla",
    "mjenv.tiles",
    "mjenv.hand",
    "mjenv.core",
    "mjenv.variants mjenv.render",
    "mjenv.env mjenv.kit",
    "mjenv.registry",
    "mjenv.wrappers",
    "mjenv.records mjenv.scoring",
    "mjenv",
    "mjenv_agents.policy mjenv_agents.analysis",
    "mjenv_agents.networks mjenv_agents.bots",
    "mjenv_agents",
    "mjenv_benchmarks",
]


def layer(module):
    owners = [
        (len(name), number)
        for number, names in enumerate(LAYERS)
        for name in names.split()
        if f"{module}.".startswith(f"{name}.")
    ]
    return max(owners, default=(0, -1))[1]


def imports(module):
    """The modules of ours that it imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", "")
            for name in (f"{package}.{each.name}".strip(".") for each in node.names):
                yield name if name in SOURCES or not package else package


def outside(*parts):
    return {name: text for name, text in SOURCES.items() if not name.startswith(parts)}


def test_imports_point_one_way():
    for module in SOURCES:
        assert not [name for name in imports(module) if layer(name) > layer(module)], module
    order = TopologicalSorter({module: set(imports(module)) for module in SOURCES}).static_order()
    assert set(order) >= SOURCES.keys()  # A circle would have raised.


def test_the_core_names_no_variant():
    for module, text in SOURCES.items():
        if module.startswith(("mjenv.core", "mjenv._xla")):
            assert not re.findall("riichi|sanma|singapore|zung|sparrow|suzume", text, re.I), module


def test_no_part_guesses_which_game_it_has():
    ids = "|".join(registry._BUILT_IN)
    guess = rf'\.id [=!]= "({ids})"|isinstance\([\w.]+, \w+Rules\)|"(claim kong|riichi)" in env'
    for module, text in outside("mjenv.registry", "mjenv.variants").items():
        assert not re.findall(guess, text), module


def test_other_parts_reach_into_an_env_through_one_door():
    private = r"(?<!self)\._(?:rules|table|legal|rewarded|for_one_hand|situation|init_\w+|step)\b"
    for module, text in outside("mjenv.env").items():
        assert not re.findall(private, text), module


def test_no_test_imports_another():
    for file in (ROOT / "tests").rglob("*.py"):
        assert not re.findall(r"^from [\w.]*\.test_\w+ import", file.read_text(), re.M), file
