"""A command that finds its traced programs gives the same answer, and never a stale one."""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest

import mjenv
from mjenv._devices import trace_cache
from mjenv._devices.trace_cache import cached_trace, cached_types
from mjenv._util import user_modules
from tests.support.games import assert_same

pytestmark = pytest.mark.xdist_group("sparrow_mahjong")

KEY, TRACED = np.array([0, 5], np.uint32), []


def deal(env, key):
    TRACED.append(env)
    return {"state": env.init(key), "nothing": None}


def as_a_new_command(function, *arguments):
    return jax.jit(cached_trace(function), static_argnums=0)(*arguments)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(trace_cache, "folder", tmp_path / "traces")
    monkeypatch.setattr(user_modules, "any_loaded", lambda: False)
    TRACED.clear()
    return trace_cache.folder


def test_each_set_of_rules_is_traced_once():
    envs = [mjenv.make("sparrow_mahjong"), mjenv.make("suzume_jong")]
    for env in envs * 2:
        found = as_a_new_command(deal, env, KEY)
        assert jax.tree.structure(found["state"]) == jax.tree.structure(env.init(KEY))
        assert_same(found["state"], env.init(KEY))
    assert envs == TRACED
    types = [cached_types(deal, envs[0], KEY)["state"].observation for _ in range(2)]
    assert types[1].shape == (11, 15) and len(TRACED) == 3


def test_a_damaged_file_is_made_again(folder):
    env = mjenv.make("sparrow_mahjong")
    as_a_new_command(deal, env, KEY)
    [file] = folder.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert_same(as_a_new_command(deal, env, KEY)["state"], env.init(KEY))
    assert len(TRACED) == 2


def call(function, x):
    return function(x)


def test_a_closure_is_never_kept(folder):
    def adding(amount):
        return lambda x: x + amount

    assert [as_a_new_command(call, adding(n), np.int32(1)) for n in (1, 2)] == [2, 3]
    assert not folder.exists()


def test_the_oldest_files_go_first(folder, monkeypatch):
    folder.mkdir()
    (old := folder / f"{'0' * 64}.program").write_bytes(bytes(9000))
    os.utime(old, (0, 0))
    monkeypatch.setattr(trace_cache, "MAX_BYTES", 9000)
    cached_types(deal, mjenv.make("sparrow_mahjong"), KEY)
    assert [file.suffix for file in folder.iterdir()] == [".types"]


def test_a_file_that_is_not_the_caches_stays(folder, monkeypatch):
    folder.mkdir()
    (notes := folder / "notes.txt").write_text("mine")
    monkeypatch.setattr(trace_cache, "MAX_BYTES", 0)
    cached_types(deal, mjenv.make("sparrow_mahjong"), KEY)
    assert list(folder.iterdir()) == [notes]


@pytest.mark.thorough
def test_a_command_follows_a_change_in_a_users_module(tmp_path):
    def evaluate(agent):
        words = ["eval", "sparrow_mahjong", "--agent", agent, "--deals", "20"]
        variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", "mjenv", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    assert evaluate("random") == evaluate("random")
    assert list(tmp_path.glob("mjenv/traces/*.program"))
    found = set()
    for move in ("mask.argmax()", "10 - mask[::-1].argmax()"):
        code = f"def policy(seen, mask, key): return {move}\ndef make(env): return policy"
        (tmp_path / "bot.py").write_text(code)
        found.add(evaluate("py:bot:make"))
    assert len(found) == 2
