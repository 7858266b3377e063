"""The pinned games under XLA's default flags: on two JAXs, with the optional package or without."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import mjenv
from mjenv import _ops, registry
from mjenv_benchmarks import pins

ROOT = Path(__file__).parents[1]
PACKAGES = "mjenv", "agents/mjenv_agents", "benchmarks/mjenv_benchmarks"
SLOWER = "its games are the same, but slower"


def played(python, games, folder, is_present):
    left_out = shutil.ignore_patterns(*[] if is_present else ["_fast"])
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / Path(package).name, ignore=left_out)
    variables = {x: os.environ[x] for x in os.environ if not x.startswith(("XLA", "JAX", "MJENV"))}
    command = python, ROOT / "tests/support/as_users_run.py", *games
    variables["PYTHONPATH"] = str(folder)
    done = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.thorough
@pytest.mark.parametrize("games", [registry.BUILT_IN[n::3] for n in range(3)], ids="+".join)
@pytest.mark.parametrize("is_present", [False, True], ids=["absent", "present"])
@pytest.mark.parametrize("which", ["oldest", "newest"])
def test_every_game_plays_as_pinned(which, is_present, games, tmp_path):
    python = sys.executable if which == "oldest" else os.environ.get("MJENV_NEWEST")
    if not python:
        pytest.skip("MJENV_NEWEST does not name the Python that `make newest` sets up")
    found = played(python, games, tmp_path, is_present)
    assert found["digests"] == {name: pins.pin(mjenv.make(name), resets=True) for name in games}
    assert found.get("beats_random", "sparrow_mahjong" not in games)

    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert (f"jax>={found['jax']}" in needs) == (which == "oldest")
    is_tried = tuple(map(int, found["jax"].split(".")[:3])) <= _ops.NEWEST_TRIED_JAX
    assert found["is_tuned"] == (is_present and is_tried)
    if found["is_tuned"]:
        assert not [warning for warning in found["warnings"] if SLOWER in warning]
    else:
        [warning] = found["warnings"]  # So plain JAX uses no name that is marked for deletion.
        assert SLOWER in warning


def test_the_optional_package_is_not_imported_under_a_later_jax_than_it_was_tried_on():
    script = (
        "import sys, jax, mjenv._ops as ops; ops.NEWEST_TRIED_JAX = (0, 1);"
        "print(jax.jit(ops.once)(3), 'mjenv._fast' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "3 False\n" and SLOWER in done.stderr
