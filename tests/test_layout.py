"""The shape of the source: who may import whom, and who may know which game is played."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

from mjenv import registry
from tests.support.surface import KIT_MEMBERS

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(file.relative_to((ROOT / folder).parent).with_suffix("").parts): file.read_text()
    for folder in ("mjenv", "agents/mjenv_agents", "benchmarks/mjenv_benchmarks")
    for file in (ROOT / folder).rglob("*.py")
}
LAYERS = [
    "mjenv._util",
    "mjenv._arrays mjenv._tracing mjenv._ways mjenv._devices.cores",
    "mjenv._plain mjenv._rarely",
    "mjenv._fast",
    "mjenv._ops",
    "mjenv._devices",
    "mjenv.tiles",
    "mjenv.hand",
    "mjenv.core",
    "mjenv.variants.common mjenv.render",
    "mjenv.kit",
    "mjenv.variants",
    "mjenv.env",
    "mjenv.registry",
    "mjenv.wrappers",
    "mjenv.records mjenv.scoring mjenv.positions",
    "mjenv.datasets",
    "mjenv",
    "mjenv_agents.policy mjenv_agents.analysis",
    "mjenv_agents.networks mjenv_agents.bots",
    "mjenv_agents",
    "mjenv_benchmarks mjenv.pgx mjenv.gymnasium mjenv.datasets.making",  # These use the agents.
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


def test_only_the_optional_package_reaches_into_jax():
    private = (
        r"jax\.(?:_src|extend|interpreters|core\.(?!Tracer))|jaxpr|import .*_fast|_fast import"
    )
    for module, text in outside("mjenv._fast").items():
        assert not re.findall(private, text), module


def test_the_core_names_no_variant():
    games = "riichi|sanma|singapore|zung|hong|classical|mcr|sparrow|suzume|two_player"
    preset = "(?<!speaks_)botzone"  # a protocol has this name too
    for module, text in SOURCES.items():
        if module.startswith(("mjenv.core", "mjenv._fast", "mjenv._ops")):
            assert not re.findall(f"{games}|{preset}", text, re.I), module


def test_no_part_guesses_which_game_it_has():
    ids = "|".join(registry.BUILT_IN)
    guess = rf'\.id [=!]= "({ids})"|isinstance\([\w.]+, \w+Rules\)|"(claim kong|riichi)" in env'
    for module, text in outside("mjenv.registry", "mjenv.variants").items():
        assert not re.findall(guess, text), module


def test_other_parts_reach_into_an_env_through_one_door():
    private = r"(?<!self)\._(?:rules|table|legal|rewarded|for_one_hand|situation|init_\w+|step)\b"
    for module, text in outside("mjenv.env").items():
        assert not re.findall(private, text), module


def test_three_games_are_written_with_the_kit_alone():
    for game in (
        "mjenv.variants.hong_kong",
        "mjenv.variants.chinese_classical",
        "mjenv.variants.two_player",
    ):
        used = {name for module in SOURCES if module.startswith(game) for name in imports(module)}
        assert {x for x in used if x.startswith("mjenv") and not x.startswith(game)} == {
            "mjenv.kit"
        }


def test_they_use_only_those_parts_of_the_kits_modules_that_are_kept():
    text = "".join(
        SOURCES[name] for name in SOURCES if re.search("hong_kong|classical|two_player", name)
    )
    used = re.findall(r"kit\.(flowers|liability|losing_hands|packed|planes)\.(\w+)", text)
    assert used and not [each for each in used if each[1] not in KIT_MEMBERS[each[0]].split()]


def test_no_test_imports_another():
    for file in (ROOT / "tests").rglob("*.py"):
        assert not re.findall(r"^from [\w.]*\.test_\w+ import", file.read_text(), re.M), file
