"""Runs that are killed and resumed, and runs on several hosts."""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
import warnings
from dataclasses import replace

import jax
import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

import mjenv
from mjenv_agents import Config, load, train
from mjenv_agents.training import checkpoint, pictures
from mjenv_agents.training.folder import RunFolder
from tests.support.games import assert_same
from tests.support.runs import read_metrics

ENV = mjenv.make("sparrow_mahjong")
# Everything that a run has to remember.
SETTINGS = """
steps = 8192
tables = 16
rollout_steps = 16
minibatches = 2
network = "flat"
hidden_sizes = [16]
devices = 2
opponent = "pool"
pool_size = 3
pool_interval = 4
critic_sees_all = true
reference_weight = 0.1
teacher = "random"
teacher_steps = 1024
evaluations = 0
checkpoint_seconds = 0
tensorboard = true
"""
pytestmark = pytest.mark.xdist_group("runs")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    file = tmp_path_factory.mktemp("settings") / "run.toml"
    file.write_text(SETTINGS)
    return file


@pytest.fixture(scope="module")
def unbroken(settings):
    train(Config.from_file(settings), settings.parent / "run", progress=False)
    return settings.parent / "run"


def start(*arguments, devices, script=("-m", "mjenv")):
    variables = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
    return subprocess.Popen([sys.executable, *script, *map(str, arguments)], env=variables)


def assert_same_run(folder, unbroken):
    assert_same(load(folder, ENV).weights, load(unbroken, ENV).weights)
    ours, theirs = ([line | {"seconds": 0} for line in read_metrics(f)] for f in (folder, unbroken))
    assert ours == theirs


class Killed(BaseException):
    pass


def train_until(config, folder, steps, monkeypatch):
    """Dies with half of that line written, and no chance to save."""
    log = RunFolder.log

    def log_or_die(self, line):
        log(self, line)
        if line["steps"] == steps:
            with (folder / "metrics.jsonl").open("a") as file:
                file.write('{"format": 1, "ste')
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(RunFolder, "log", log_or_die)
        train(config, folder, resume=True, progress=False)


@pytest.mark.thorough
def test_a_run_that_is_killed_again_and_again_ends_the_same(
    settings, unbroken, tmp_path, monkeypatch, run
):
    config = Config.from_file(settings)
    train_until(config, tmp_path, 1024, monkeypatch)  # as the warm start ends
    process = start("train", settings, "--out", tmp_path, "--resume", devices=2)
    while (tmp_path / "metrics.jsonl").read_text().count("\n") < 12:
        assert process.poll() is None
        time.sleep(0.002)
    process.kill()
    process.wait()
    assert checkpoint.load(tmp_path / "checkpoint.npz", ENV).steps > 1024
    for _ in range(2):  # the second time there is nothing left to do
        assert run("train", settings, "--out", tmp_path, "--resume")[0] == 0
        assert_same_run(tmp_path, unbroken)


def test_the_pool_holds_past_selves_and_tables_of_another_layout_are_dealt_again(
    settings, tmp_path, monkeypatch
):
    config, file = Config.from_file(settings), tmp_path / "checkpoint.npz"
    train_until(config, tmp_path, 13 * 256, monkeypatch)
    saved = checkpoint.load(file, ENV)
    # Additions came at iterations 8 and 12; the third member is the warm start.
    warm = load(tmp_path / "warm_start.npz", ENV).weights["params"]["actions"]["kernel"]
    latest, first, other = saved.progress["pool/params/actions/kernel"]
    assert_same((latest, first), (saved.weights["params"]["actions"]["kernel"], warm))
    assert not (np.array_equal(other, first) or np.array_equal(other, latest))

    del saved.progress["states/_table/wall"]
    file.write_bytes(checkpoint.to_bytes(saved))
    with pytest.warns(UserWarning, match="dealing afresh"):
        train(config, tmp_path, resume=True, progress=False)
    assert checkpoint.load(file, ENV).steps == 1024 + 8192


@pytest.mark.thorough
def test_a_run_resumes_on_another_number_of_devices(settings, tmp_path, monkeypatch):
    config = Config.from_file(settings)
    train_until(config, tmp_path, 13 * 256, monkeypatch)
    train(replace(config, devices=1), tmp_path, resume=True, progress=False)
    assert [line["steps"] for line in read_metrics(tmp_path)] == [*range(256, 9217, 256)]


def test_resuming_with_other_settings_is_refused(settings, unbroken):
    config = Config.from_file(settings)
    with pytest.raises(ValueError, match="started with seed = 0, not 1"):
        train(replace(config, seed=1), unbroken, resume=True)


def test_a_finished_run_goes_on_with_its_optimiser_and_its_steps(settings, unbroken, tmp_path, run):
    copy = shutil.copytree(unbroken, tmp_path / "run")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert run("train", settings, "--out", copy, "--resume", "--steps", 8192 + 512)[0] == 0
    lines = read_metrics(copy)
    assert lines[:36] == read_metrics(unbroken) and [x["steps"] for x in lines[36:]] == [9472, 9728]
    # Adam has taken a step for each of two minibatches in each of 38 iterations.
    assert checkpoint.load(copy / "checkpoint.npz", ENV).progress["optimiser_state/1/count"] == 76
    assert "steps = 8704, not 8192" in run("train", settings, "--out", copy, "--resume")[2]


def test_a_finished_run_of_an_earlier_release_goes_on_too(settings, unbroken, tmp_path):
    file = shutil.copytree(unbroken, tmp_path / "run") / "checkpoint.npz"
    file.write_bytes(checkpoint.to_bytes(replace(checkpoint.load(file, ENV), progress={})))
    longer = replace(Config.from_file(settings), steps=8192 + 256)
    with pytest.warns(UserWarning, match="starts afresh"):
        train(longer, file.parent, resume=True, progress=False)
    assert [line["steps"] for line in read_metrics(file.parent)[35:]] == [9216, 9472]


def test_plot_draws_runs_and_keeps_an_earlier_picture(unbroken, tmp_path, run, refusal):
    odd, out = shutil.copytree(unbroken, tmp_path / "_a $x^{ b$"), tmp_path / "a.png"
    assert run("plot", odd, unbroken, "--out", out)[0] == 0
    assert out.read_bytes().startswith(b"\x89PNG")
    assert "--overwrite" in refusal("plot", odd, "--out", out)
    assert "entropy" in refusal("plot", odd, "--out", out, "--overwrite", "--metric", "entrpy")
    assert "not the folder of a run" in refusal("plot", tmp_path, "--out", out, "--overwrite")


def test_runs_that_differ_only_in_their_seeds_make_a_band():
    def made(name, values, **keys):
        lines = [{"steps": 10 * n, "entropy": x} for n, x in enumerate(values, 1)]
        return pictures.Run(name, Config(**keys), lines)

    runs = made("a", [1, 2, 3]), made("b", [9], clip=0.1), made("c", [3, 6], seed=1)
    groups = pictures.by_settings(runs)
    assert list(groups) == ["a and 1 more (range)", "b"]
    steps, values = pictures.band(groups["a and 1 more (range)"], "entropy")
    assert (steps.tolist(), values.tolist()) == ([10, 20], [[1, 2], [3, 6]])


def test_a_folder_whose_run_is_alive_is_refused(settings, tmp_path, refusal):
    def resume_beside_it(line):
        assert "still going" in refusal("train", settings, "--out", tmp_path, "--resume")
        raise Killed

    with pytest.raises(Killed):
        train(Config.from_file(settings), tmp_path, progress=False, on_metrics=resume_beside_it)
    assert len(read_metrics(tmp_path)) == 1


def test_tensorboard_gets_the_metrics(unbroken):
    (file,) = (unbroken / "tensorboard").iterdir()
    data, entropies = file.read_bytes(), {}
    while data:  # a length, its checksum, an event, and its checksum
        (length,) = struct.unpack("<Q", data[:8])
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        for value in event.summary.value:
            if value.tag == "entropy":
                entropies[event.step] = value.simple_value
    assert entropies == {line["steps"]: line["entropy"] for line in read_metrics(unbroken)}


# The command, and then each host's own weights, which it does not otherwise write.
HOST = """
import json, sys, jax, mjenv_agents, mjenv.cli
def train_and_tell(*arguments, **flags):
    from mjenv_agents.training.loop import train
    weights = jax.tree.leaves(train(*arguments, **flags).weights)
    with open(sys.argv[1], "w") as file:
        json.dump([x.tolist() for x in weights], file)
mjenv_agents.train = train_and_tell
sys.exit(mjenv.cli.main(sys.argv[2:]))
"""


@pytest.mark.thorough
def test_two_hosts_end_with_the_same_weights(settings, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"
    command = (
        "train",
        settings,
        "--out",
        tmp_path / "run",
        "--hosts",
        2,
        "--coordinator",
        coordinator,
    )
    hosts = [
        start(
            tmp_path / str(index), *command, "--host-index", index, devices=1, script=("-c", HOST)
        )
        for index in range(2)
    ]
    try:
        assert [host.wait(600) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()
    first, second = (json.loads((tmp_path / str(index)).read_text()) for index in range(2))
    assert first == second
    for ours, on_one_host in zip(first, jax.tree.leaves(load(unbroken, ENV).weights), strict=True):
        np.testing.assert_allclose(ours, on_one_host, atol=1e-4)


STARTS_JAX = """
import jax
assert jax.config.values["jax_cuda_visible_devices"] == "all"
jax.numpy.zeros(1)
"""


@pytest.mark.thorough
def test_hosts_under_slurm_import_a_module_and_save_when_one_is_stopped(
    settings, tmp_path, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"
    (module := tmp_path / "starts_jax.py").write_text(STARTS_JAX)
    slurm = {"JOB_ID": 1, "STEP_NODELIST": "localhost", "NTASKS": 2, "STEP_NUM_NODES": 2}
    command = "train", settings, "--out", tmp_path / "run", "--steps", 10**8, "--import", module
    command += "--set", "checkpoint_seconds=1000", "--hosts", 2, "--coordinator", coordinator
    hosts, metrics = [], tmp_path / "run" / "metrics.jsonl"
    try:
        for index in range(2):
            for name, value in (slurm | {"PROCID": index, "LOCALID": 0}).items():
                monkeypatch.setenv(f"SLURM_{name}", str(value))
            hosts.append(start(*command, devices=1))
        while not metrics.exists() or metrics.read_text().count("\n") < 6:
            assert [host.poll() for host in hosts] == [None, None]
            time.sleep(0.05)
        hosts[1].terminate()
        assert [host.wait(120) for host in hosts] == [143, 143]
    finally:
        for host in hosts:
            host.kill()
    saved = checkpoint.load(tmp_path / "run" / "checkpoint.npz", ENV)
    assert saved.steps == read_metrics(tmp_path / "run")[-1]["steps"]


@pytest.mark.parametrize(
    ("env_id", "field"), [("riichi", "laid_in_riichi"), ("chinese_classical", "shots")]
)
def test_the_tables_of_an_earlier_release_get_the_fields_that_came_later(env_id, field):
    shapes = {"states": jax.eval_shape(mjenv.make(env_id).init, jax.random.PRNGKey(0))}
    stored = {name: np.ones(x.shape, x.dtype) for name, x in checkpoint.named(shapes).items()}
    del stored[f"states/_table/ledger/{field}"]
    table = checkpoint.fill(shapes, checkpoint.with_added_fields(shapes, stored))["states"]._table
    assert table.wall.all() and not getattr(table.ledger, field).any()
