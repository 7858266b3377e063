"""The command line, as a user meets it."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import jax
import pytest

from mjenv.cli import main
from mjenv.cli.dispatch import known_commands


@pytest.mark.parametrize("name", known_commands())
def test_every_command_has_help_with_an_example(name, run, capsys):
    assert name in run("--help")[1]
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"Example: mjenv {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("trian", "did you mean 'train'"),
        ("train sparrow_mahjong", "--out"),
        ("train sparow --out OUT", "unknown environment 'sparow'"),
        ("train missing.toml --out OUT", "missing.toml: No such file"),
        ("train sparrow_mahjong --out OUT --steps 0", "steps must be above 0"),
        ("train sparrow_mahjong --out OUT --steps many", "many"),
        ("train sparrow_mahjong --out OUT --seed -1", "seed must be between"),
        ("train sparrow_mahjong --out OUT --option num_players", "NAME=VALUE"),
        ("eval sparrow_mahjong --agent gredy", "did you mean 'greedy'"),
        ("eval sparrow_mahjong --agent OUT", "no checkpoint"),
        ("eval sparrow_mahjong --agent random --deals 1", "at least 2 deals"),
        ("eval sparrow_mahjong --agent random --option players=4", "'num_players'"),
        ("eval sparrow_mahjong", "give --agent"),
        ("eval sparrow_mahjong --agent careful", "folds against riichi"),
        ("eval sparrow_mahjong --round-robin random random", "two different agents"),
        ("eval sparrow_mahjong --agent random --round-robin ppo greedy", "takes the place"),
        ("train sparrow_mahjong --out OUT --resume --overwrite", "not both"),
        ("train sparrow_mahjong --out OUT --hosts 2 --coordinator here", "HOST:PORT"),
        ("train sparrow_mahjong --out OUT --host-index 1", "below --hosts"),
        ("eval riichi --agent mjai:'bot", "cannot read the command"),
        ("eval riichi --agent random --option honba_points=" + "9" * 5000, "a whole number"),
        ("train sparrow_mahjong --out OUT --set table=8", "did you mean 'tables'"),
        ("train sparrow_mahjong --out OUT --set tables=few", "must be a whole number"),
        ("train sparrow_mahjong --out OUT --set precision=half", "bfloat16"),
        ("train sparrow_mahjong --out OUT --import nowhere", "cannot import nowhere"),
        ("eval sparrow_mahjong --agent py:json", "py:MODULE:FACTORY"),
        ("eval sparrow_mahjong --agent py:json:agent", "json has no function 'agent'"),
        ("bench --recipe run.toml", "needs --compile-for"),
        ("bench --tables 0 --out OUT", "above 0"),
        ("bench --devices 99 --out OUT", "--devices takes 1 to 3"),
        ("bench --part steps --out OUT", "steps"),
    ],
    ids=lambda text: text[:60],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, cause, refusal, tmp_path):
    assert cause in refusal(*command.replace("OUT", str(tmp_path / "out")).split())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("step = 5", "unknown config key 'step': did you mean 'steps'"),
        ("steps = 'many'", "must be a whole number"),
        ("clip = nan", "must be a number"),
        ("steps =", "line 1"),
        ("", "holds no settings"),
        ("format = 2", "newer mjenv"),
        ("minibatches = 7", "must divide"),
        ("hidden_sizes = [8]", "for the moves and for the table"),
        ("hidden_sizes = [1e12]", "at most 65,536"),
        ("network = 'flat'\nhidden_sizes = [60000, 60000]", "over the limit of 1,024"),
        ("num_players = 4", "put it under [options]"),
        ("network = 'mine'", "--import MODULE can register"),
        ("opponent = 'py:os:getcwd'", "a file imports nothing"),
        ("[network_options]\nwidht = 3", "widht"),
        ("start_from = 'greedy'", "make it the teacher"),
        ("start_from = 'ppo'\nnetwork = 'flat'", "ppo has network = 'shared', not 'flat'"),
        ("opponent = 'gredy'", "did you mean 'greedy'"),
        ("tables = 4_000_000", "could not be resumed"),
        ("devices = 4", "there are 3"),
        ("devices = 3", "512 tables do not share out"),
        ("records = ['nowhere']", "no such file"),
        ("[options]\nnum_players = 9", "2 to 6"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("#" * 2**21, "larger than the limit of 1 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_config_is_named(text, cause, refusal, tmp_path):
    (tmp_path / "run.toml").write_text(text + "\n")
    assert cause in refusal("train", tmp_path / "run.toml", "--out", tmp_path / "out")


def test_an_unknown_flag_is_named_once(refusal):
    assert refusal("eval", "sparrow_mahjong", "--agent", "random", "--quick").count("--quick") == 1


def test_a_fault_of_ours_is_not_shown_as_bad_input(run, monkeypatch):
    def fail(*_):
        raise ValueError("operands could not be broadcast")

    monkeypatch.setattr("mjenv.cli.score.score_all", fail)
    command = "score", "sparrow_mahjong", "123456s"
    status, _, errors = run(*command)
    assert status == 70 and "internal error (ValueError: operands" in errors
    assert "--traceback" in errors
    with pytest.raises(ValueError, match="broadcast"):
        run(*command, "--traceback")


@pytest.mark.thorough
def test_train_then_eval(run, tmp_path):
    (tmp_path / "run.toml").write_text(
        "tables = 16\nrollout_steps = 16\n[options]\nnum_players = 2"
    )
    train = ("train", tmp_path / "run.toml", "--out", tmp_path / "run", "--steps", 500, "--seed", 3)
    weights = []
    for flags in ((), ("--overwrite",)):
        assert run(*train, *flags)[0] == 0
        with jax.numpy.load(tmp_path / "run" / "checkpoint.npz") as saved:
            weights.append(saved["params/actions/kernel"].tolist())
    assert weights[0] == weights[1]
    flags = ("--opponent", "greedy", "--deals", 50, "--option", "num_players=2", "--json")
    report = json.loads(run("eval", "sparrow_mahjong", "--agent", tmp_path / "run", *flags)[1])
    assert report["hands"] == 100
    assert report["mean"] + report["ci95"] < 0
    assert report["win_rate"] < 0.5 and report["deal_in_rate"] > 0


def test_a_clone_that_is_not_installed_has_its_commands():
    root, libraries = Path(__file__).parents[2], sysconfig.get_path("purelib")
    # Without `site`, Python does not find the editable installation.
    variables = os.environ | {"PYTHONPATH": libraries}
    command = [sys.executable, "-S", "-m", "mjenv", "plot", "--help"]
    assert "--metric" in subprocess.check_output(command, cwd=root, env=variables, text=True)
