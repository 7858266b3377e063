"""The five commands that write a folder lose no work and touch no other file."""

import errno
import functools
import json
import os
import shutil
import warnings
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

import mjenv
from mjenv._util import plots
from mjenv.cli import main
from mjenv_agents.studies import running
from mjenv_agents.training import loop, resuming
from mjenv_benchmarks.report import Row
from mjenv_benchmarks.sweep import Sweep
from tests.support.envs import HANDS
from tests.support.games import saved_game

pytestmark = pytest.mark.xdist_group("outputs")

TRAINING = """
steps = 128
tables = 8
rollout_steps = 8
minibatches = 1
network = "flat"
hidden_sizes = [4]
devices = 1
keep_every = 64
"""
STUDY = """
env = "sparrow_mahjong"
seeds = 2
deals = 10
statistics = ["draw_rate"]
settings = { "=1+1\\u001b[31m" = {}, same = {} }
[training]
"""
# For each: the work to do, what makes an earlier and larger one of it, and what makes it fail.
COMMANDS = {
    "train": ("train {}/run.toml", "--steps 192", "--set teacher=gredy"),
    "study": ("study {}/study{}.toml", "-larger", "-typo"),
    "dataset": ("dataset {}/games{}", "-larger", "-junk"),
    "eval": ("eval sparrow_mahjong --agent random --deals 2", "--deals 3", "--opponent gredy"),
    "bench": ("bench sparrow_mahjong --tables 4", "--tables 4 8", "--tables 13"),
}
NAMES = """
    checkpoint.npz warm_start.npz metrics.jsonl curve.png checkpoints/000000000064.npz best.npz
    checkpoints/000000000999.npz checkpoints/64.npz tensorboard/events.out.tfevents.1 .lock
    study.json study.csv study.png runs/setting0-seed0/notes.txt runs/setting0-seed9/hands.npz
    runs/setting0-seed0-copy/checkpoint.npz dataset.json games.jsonl decisions.bin bench.json
    bench.png deal00000-player0.jsonl deal00009-player0.jsonl deal00000-player0-best.jsonl notes.txt
""".split()  # noqa: SIM905
STARTS = {"train": "checkpoint.npz", "study": "study.json", "dataset": "dataset.json"}


def measured(sweep, *_):
    """Stands in for the timing, which compiles from cold every time."""
    yield "machine", {"platform": "gpu", "device": "a test", "versions": {"jax": ""}}
    for tables in sweep.tables:
        if tables == 13:
            raise MemoryError
        yield (
            "results",
            dict.fromkeys(Row.__annotations__, 1) | {"engine": "a", "part": "play", "way": None},
        )


def remembered(function, key):
    found = {}
    return lambda *x: (
        found[key(*x)] if key(*x) in found else found.setdefault(key(*x), function(*x))
    )


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """Runs a command into a folder. All runs share their compiled programs."""
    inputs = tmp_path_factory.mktemp("inputs")
    (inputs / "run.toml").write_text(TRAINING)
    (inputs / "study.toml").write_text(STUDY + TRAINING)
    (inputs / "study-larger.toml").write_text(STUDY.replace("= 2", "= 3") + TRAINING)
    (inputs / "study-typo.toml").write_text(f"{STUDY}{TRAINING}teacher = 'gredy'")
    for name, tables in {"games": (0, 1), "games-larger": (2, 3, 4), "games-junk": ()}.items():
        (inputs / name).mkdir()
        for table in tables:
            saved_game(HANDS["sparrow_mahjong"], table).save(inputs / name / f"{table}.jsonl")
    (inputs / "games-junk/cut.jsonl").write_text('{"type": "start_ga')

    def command(name, out, *flags, form=0):
        words, change = COMMANDS[name][0], ("", *COMMANDS[name][1:])[form]
        words = words.format(inputs, change) + f" {change}" * change.startswith("--")
        words += " --game sparrow_mahjong" * (name == "dataset")
        with warnings.catch_warnings(action="ignore"):
            return main([*words.split(), "--save" if name == "eval" else "--out", str(out), *flags])

    patches = [
        (loop, "_prepared", remembered(loop._prepared, lambda start, _: repr(start.config))),
        (resuming, "_new_weights", remembered(resuming._new_weights, lambda *_: None)),
        (running, "_self_play", remembered(running._self_play, lambda *_: None)),
        (plots, "as_png", remembered(plots.as_png, lambda *_: None)),
        (Sweep, "findings", measured),
    ]
    with ExitStack() as patched:
        for patch in patches:
            patched.enter_context(mock.patch.object(*patch))
        yield command


@pytest.fixture(scope="module")
def finished(command, tmp_path_factory):
    @functools.cache
    def finished(name, form):
        out = tmp_path_factory.mktemp(name)
        assert command(name, out, form=form) == 0
        return out

    return finished


def contents(folder):
    files = (x for x in folder.rglob("*") if x.is_file() and not x.name.startswith(".mjenv-"))
    return {x.relative_to(folder).as_posix(): x.read_bytes() for x in files}


class Killed(BaseException):
    pass


@contextmanager
def failing(at, how):
    """Fails the file operation with that number. After a kill, no other is carried out."""
    numbers = count()

    def guarded(operation):
        def carry_out(*arguments, **keywords):
            number = next(numbers)
            if number == at or (number > at and how == "kill"):
                full = OSError(errno.ENOSPC, "No space left on device")
                raise {"kill": Killed, "interrupt": KeyboardInterrupt, "full": full}[how]
            return operation(*arguments, **keywords)

        return carry_out

    with ExitStack() as patched:
        for name in ("fsync", "replace", "unlink"):
            patched.enter_context(mock.patch.object(os, name, guarded(getattr(os, name))))
        yield


@pytest.mark.parametrize("name", COMMANDS)
@settings(
    max_examples=40, phases=[Phase.explicit, Phase.generate], suppress_health_check=HealthCheck
)
@given(
    has_work=st.booleans(),
    beside=st.sampled_from([None, *COMMANDS]),
    has_lists=st.booleans(),
    own=st.dictionaries(
        st.sampled_from(NAMES), st.sampled_from(["text", "copy", "link"]), max_size=4
    ),
    flag=st.sampled_from(["", "--overwrite", "--overwrite", "--resume"]),
    is_bad=st.sampled_from([False, False, False, True]),
    failure=st.none()
    | st.tuples(st.integers(0, 40), st.sampled_from(["kill", "interrupt", "full"])),
)
@example(True, None, True, {"best.npz": "copy"}, "--overwrite", False, None)
@example(True, None, False, {".lock": "text"}, "--overwrite", False, None)
@example(True, None, True, {}, "--overwrite", True, None)
@example(True, None, True, {}, "--overwrite", False, (0, "full"))
@example(False, None, True, dict.fromkeys(NAMES, "text"), "--overwrite", False, None)
def test_no_other_file_changes(
    name,
    command,
    finished,
    tmp_path_factory,
    has_work,
    beside,
    has_lists,
    own,
    flag,
    is_bad,
    failure,
):
    place = tmp_path_factory.mktemp("case")
    (out := place / "out").mkdir()
    flag = "" if flag == "--resume" and name not in STARTS else flag
    old = contents(finished(name, 1)) if has_work else {}
    for each in {name} if has_work else ():
        shutil.copytree(finished(each, 1), out, dirs_exist_ok=True)
    if beside not in (None, name):
        shutil.copytree(finished(beside, 0), out, dirs_exist_ok=True)
    for hidden in () if has_lists else out.glob(".mjenv-*"):
        hidden.unlink()
    for number, (path, kind) in enumerate(own.items()):
        file, samples = out / path, [x for x in sorted(old) if x[-4:] == path[-4:]]
        if file.exists():
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            file.symlink_to(place / f"target{number}")
        # With no list, a copy of ours under a name of ours cannot be told from our own.
        is_copy = kind == "copy" and samples and (has_lists or "best" in path)
        is_told = has_lists or not has_work or path != "decisions.bin"
        file.write_bytes(old[samples[0]] if is_copy else b"mine" * is_told)
    before = contents(place)

    with failing(*failure or (-1, "full")):
        try:
            status = command(name, out, *flag.split(), form=2 if is_bad else 0)
        except Killed:
            status = "killed"

    after, ours = contents(place), {f"out/{path}" for path in old}
    assert {x: after.get(x) for x in before.keys() - ours} == {
        x: before[x] for x in before.keys() - ours
    }
    if flag != "--overwrite":
        assert ours <= after.keys()
    if is_bad or (has_work and not flag):
        assert status != 0
    if has_work and (is_bad or not flag or (failure and failure[0] == 0)):
        assert {x: after.get(x) for x in ours} == {x: before[x] for x in ours}
    if status == 0 and flag != "--resume":
        assert after.keys() - (before.keys() - ours) == {
            f"out/{path}" for path in contents(finished(name, 0))
        }
    is_in_the_way = any(path in contents(finished(name, 0)) and path not in old for path in own)
    if not (own or failure or is_bad) and (flag == "--overwrite" or not has_work):
        assert status == 0
    assert not (is_in_the_way and status == 0)


@pytest.mark.parametrize("name", STARTS)
def test_a_kill_at_any_write_is_tidied_and_resumed(name, command, finished, tmp_path):
    for moment in range(0, 30, 2 if name == "study" else 1):
        with pytest.raises(Killed), failing(moment, "kill"):
            command(name, tmp_path / str(moment))
            raise Killed
        assert command(name, tmp_path / str(moment), "--resume") == 0
        assert contents(tmp_path / str(moment)).keys() == contents(finished(name, 0)).keys()


@pytest.mark.parametrize("has_list", [True, False])
@pytest.mark.parametrize("name", STARTS)
def test_resuming_names_a_file_that_was_moved(name, has_list, command, finished, tmp_path, capsys):
    ignored = None if has_list else shutil.ignore_patterns(".*")
    out = shutil.copytree(finished(name, 0), tmp_path / "out", ignore=ignored)
    (out / STARTS[name]).rename(out / "moved")
    before = contents(out)
    assert command(name, out, "--resume") == 2 and contents(out) == before
    assert f"{STARTS[name]} is missing" in capsys.readouterr().err


def test_an_input_is_never_an_output(command, finished, tmp_path, refusal, capsys):
    (own := tmp_path / "own").mkdir()
    saved_game(HANDS["sparrow_mahjong"], 0).save(own / "games.jsonl")
    run = shutil.copytree(finished("train", 0), tmp_path / "run")
    data = shutil.copytree(finished("dataset", 0), tmp_path / "data")
    before = contents(tmp_path)
    capsys.readouterr()
    for flags in ((), ("--overwrite",), ("--resume",)):
        assert "is an input" in refusal("dataset", own / "games.jsonl", "--out", own, *flags)
    for start in (run, run / "checkpoints/000000000064.npz"):
        assert command("train", run, "--overwrite", "--set", f"start_from={start}") == 2
        assert "is an input" in capsys.readouterr().err
    with pytest.raises(ValueError, match="is an input"):
        mjenv.load_dataset(data).split(0.5)[0].save(data, overwrite=True)
    assert contents(tmp_path) == before


def test_a_draft_is_tidied_unless_it_is_an_input(command, finished, tmp_path, capsys):
    run = shutil.copytree(finished("train", 0), tmp_path / "run")
    draft = shutil.copy(run / "checkpoint.npz", run / f".checkpoint.npz.{'0' * 32}")
    assert command("train", run, "--overwrite", "--set", f"start_from={draft}") == 2
    assert draft.exists() and "is an input" in capsys.readouterr().err
    assert command("train", run, "--resume") == 0 and not draft.exists()


def test_a_run_that_diverges_at_once_leaves_the_old_one(command, finished, tmp_path, capsys):
    out = shutil.copytree(finished("train", 0), tmp_path / "out")
    assert command("train", out, "--overwrite", "--set", "value_weight=1e39") == 2
    assert "holds the earlier run" in capsys.readouterr().err
    assert contents(out) == contents(finished("train", 0))


@pytest.mark.parametrize(("name", "way_on"), [("dataset", "--resume"), ("eval", "run it again")])
def test_a_full_disk_gets_the_path_and_the_way_on(name, way_on, command, tmp_path, capsys):
    for moment in range(3, 15):
        with failing(moment, "full"):
            assert command(name, tmp_path / str(moment)) == 2
        complaint = capsys.readouterr().err
        assert f"{tmp_path / str(moment)}" in complaint and "make room" in complaint
    assert way_on in complaint


def test_a_dataset_does_not_resume_with_fewer_games(run, refusal, tmp_path):
    build = "dataset", "--agent", "random", "--game", "sparrow_mahjong", "--out", tmp_path
    assert run(*build, "--games", 5)[0] == 0
    assert "already has 5 games, not 3" in refusal(*build, "--games", 3, "--resume")


def test_a_settings_name_stays_text(command, tmp_path, capsys):
    assert command("study", tmp_path) == 0
    assert "\x1b" not in (shown := capsys.readouterr().out) and r"=1+1\x1b[31m" in shown
    assert r"draw_rate,'=1+1\x1b[31m," in Path(tmp_path, "study.csv").read_text()
    assert "=1+1\x1b[31m" in json.loads((tmp_path / "study.json").read_text())["study"]["settings"]
