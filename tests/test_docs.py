"""Every example in the manual runs."""

import doctest
import inspect
import io
import json
import re
import runpy
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import nbformat
import numpy as np
import pytest
import uvicorn
from jax.experimental.compilation_cache import compilation_cache
from nbclient import NotebookClient

import mjenv
import mjenv_agents
from mjenv import registry
from mjenv.cli import dispatch
from mjenv.records.events import as_seen_by
from tests.support import api_reference
from tests.support.records import BOTZONE_BOT, PLAIN_BOT, RECORD
from tests.support.scenes import Scene
from tests.support.surface import KIT_MEMBERS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]

# Later flags win, so these make a documented command short.
SMALLER = {
    "train": "--steps 1",
    "eval": "--deals 2",
    "exploit": "--steps 1 --deals 2 --set tables=8 --set evaluations=0",
    "bench": "--tables 4 --devices 1 --seconds 0.01 --no-peers",
    "soak": "--steps 100 --tables 2",
    "play": "--port 0",
}
GROUPS = {
    "mjai.md": "riichi",
    "pictures.md": "riichi",
    "records.md": "riichi",
    "positions.md": "riichi",
    "botzone.md": "botzone",
}
MANY_COMPILES = (
    "baselines.md",
    "correctness.md",
    "performance.md",
    "training.md",
    "networks.md",
    "agents.md",
    "evaluation.md",
    "botzone.md",
    "datasets.md",
    "positions.md",
)


def marks_of(page):
    group = pytest.mark.xdist_group(GROUPS.get(page.name, page.name))
    return [group, *[pytest.mark.thorough] * (page.name in MANY_COMPILES)]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_PRESETS", dict(registry._PRESETS))
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)  # or it would never return
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    Path("examples").symlink_to(ROOT / "examples")
    Path("configs").mkdir()
    for recipe in ROOT.glob("configs/*.toml"):  # Each gets one short iteration of each stage.
        text = re.sub(r"^(teacher_steps|tables) = .*\n", "", recipe.read_text(), flags=re.M)
        Path("configs", recipe.name).write_text(f"teacher_steps = 1\ntables = 8\n{text}")
    monkeypatch.setattr(sys, "path", [*sys.path])
    for code in (code for page in PAGES for code in blocks(page, "python")):
        if named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code)
    Path("game.mjlog").write_text(RECORD.replace("<UN ", '<UN rate="2100,2000,1900,1800" '))
    Path("hands.jsonl").write_text('{"concealed": "123456789m1122z", "win_tile": "2z"}')
    Path("mortal.py").write_text(PLAIN_BOT.replace("sys.argv[2]", "None"))
    Path("turn.txt").write_text("1\n0 2 1\n")
    Path("entrant.py").write_text(BOTZONE_BOT.replace("sys.argv[1:]", "'running', None"))
    seen = [as_seen_by(event, 0) for event in mjenv.Record.load("game.mjlog").events]
    Path("events.jsonl").write_text("\n".join(map(json.dumps, seen)))


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.name}-{number}", marks=marks_of(page))
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"))
    ],
)
def test_python_runs(code, workplace):
    cache = jax.config.jax_compilation_cache_dir
    try:
        exec(code, {"__name__": "example"})
    finally:
        if jax.config.jax_compilation_cache_dir != cache:
            jax.config.update("jax_compilation_cache_dir", cache)
            compilation_cache.reset_cache()


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page,
            id=page.name,
            marks=marks_of(page),
        )
        for page in PAGES[1:]
        if commands(page)
    ],
)
def test_commands_run(page, workplace, run, monkeypatch):
    for program, name, *words in commands(page):
        # These have tests of their own, or are the tests.
        if (
            program in ("make", "python")
            or name == "study"
            or {"--hosts", "--survey", "--compile-for", "--connect"} & set(words)
        ):
            continue
        if "<" in words:
            *words, _, file = words
            monkeypatch.setattr(
                sys, "stdin", SimpleNamespace(buffer=io.BytesIO(Path(file).read_bytes()))
            )
        if name == "bench" and words[0].startswith("--"):  # With no id it compiles every game.
            words.insert(0, "suzume_jong")
        status, _, errors = run(name, *words, *SMALLER.get(name, "").split())
        assert status == 0, errors


def test_the_api_reference_is_that_of_the_docstrings():
    page = (ROOT / "docs/reference/api.md").read_text()
    assert page == api_reference.page(), "run `make generated`"


def test_the_page_on_variants_names_every_member_that_the_kit_keeps():
    page = (ROOT / "docs/change-rules/new-variant.md").read_text()
    named = set(re.findall(r"\w+", " ".join(re.findall("`([^`]+)`", page.split("```")[-1]))))
    assert {name for members in KIT_MEMBERS.values() for name in members.split()} <= named


def test_every_public_function_documents_its_arguments():
    for name, value, _ in api_reference.documented():
        assert value.__doc__, name
        if inspect.isfunction(value):
            arguments = inspect.signature(value).parameters
            assert all(re.search(rf"^ +\**{x}: ", value.__doc__, re.M) for x in arguments), name
            assert ">>> " in value.__doc__ or name.startswith("mjenv.kit"), name


@pytest.mark.thorough
@pytest.mark.xdist_group("training.md")
def test_the_examples_in_docstrings_run(workplace):
    examples = "\n".join(blocks(ROOT / "docs/reference/api.md", "pycon"))
    names = {"jax": jax, "mjenv": mjenv, "mjenv_agents": mjenv_agents}
    found = doctest.DocTestParser().get_doctest(examples, names, "api.md", None, None)
    failed, attempted = doctest.DocTestRunner().run(found)
    assert (failed, attempted > 30) == (0, True)


def test_every_command_parses_and_every_link_leads_somewhere():
    known, targets = dispatch.known_commands(), (ROOT / "Makefile").read_text()
    for page in PAGES:
        for program, name, *words in commands(page):
            if program == "make":
                assert f"\n{name}:" in targets
            elif program == "python":
                flags = {word[2:] for word in words if word.startswith("--")}
                assert flags <= runpy.run_path(ROOT / name)["main"].__annotations__.keys()
            else:
                assert dispatch._parse(known[name].load(), name, words[: [*words, "<"].index("<")])
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall("^#+ (.*)", target.read_text(), re.M) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)


@pytest.mark.xdist_group("new-variant.md")
def test_the_added_variant_plays_by_its_rules(workplace, run):
    runpy.run_path("examples/teahouse.py")
    env = mjenv.make("teahouse", preset="three_fan")
    hands = ["258m258p369s1234z", "123m789m555z1m666z", "123456m789p2399s"]
    scene = Scene(env, hands, draws="4s 9p 9p 9p 1m")
    scene.play("0 discard 4s")  # all chows would be only one fan
    assert "win" not in scene.legal and scene.player == 1
    scene.play("1 discard 9p, 2 discard 9p, 3 discard 9p, 0 discard 1m, 1 win")
    assert scene.patterns(1) == {"dragon_pung": 2, "half_flush": 1}
    assert scene.payments == [-64, 128, -32, -32]
    assert "half flush" in scene.state.to_text()
    assert run("score", "teahouse", "111222333m444m55m", "--self-draw")[1].startswith("value 2048")


@pytest.mark.thorough
def test_the_search_example_beats_chance_by_its_search_alone():
    env, make = mjenv.make("sparrow_mahjong"), runpy.run_path(ROOT / "examples/search.py")["make"]
    search, random = make(env, worlds=8, trust=0), mjenv_agents.load("random", env)
    assert mjenv_agents.evaluate(env, search, random, deals=24).mean > 1.5  # Chance averages 0.


@pytest.mark.thorough
def test_the_example_of_action_values_learns_on_public_names():
    text = (file := ROOT / "examples/action_values.py").read_text()
    assert len(text.splitlines()) <= 150 and not re.findall(r"from mjenv|\._", text)
    # `random` loses about 2.5 points a hand to `greedy`.
    assert runpy.run_path(file)["main"](updates=6, deals=300).mean > -1.2


@pytest.mark.thorough
def test_the_ppo_example_learns():
    history = runpy.run_path(ROOT / "examples/single_agent_ppo.py")["main"](updates=20)
    assert np.mean(history[-4:]) > np.mean(history[:4]) + 0.5


@pytest.mark.thorough
def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    flags = "--tables 64 --seconds 0.01 --no-peers"
    [sizes] = [cell for cell in notebook.cells if "SURVEY_FLAGS =" in cell.source]
    sizes.source += f"\nTABLES, STEPS, DEALS, SURVEY_FLAGS = 8, 100_000, 100, {flags!r}"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("image/png") == 2 and "<svg" in json.dumps(outputs)
    assert "against greedy: " in "".join(output.get("text", "") for output in outputs)
    assert json.loads((tmp_path / "survey/bench.json").read_text())["results"]
