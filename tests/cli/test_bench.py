"""`mjenv bench`. Nothing here depends on how fast anything is."""

import json
from dataclasses import asdict, replace

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache
from matplotlib import image

import mjenv
from mjenv._devices.sharding import mesh_of
from mjenv_benchmarks import report, survey, timing, workloads

QUICK = ("bench", "sparrow_mahjong", "--seconds", 0.01)


@pytest.fixture(autouse=True)
def keep_caches(monkeypatch):
    """The command compiles from cold, which the other tests of this process should not pay for."""
    monkeypatch.setattr(jax, "clear_caches", lambda: None)
    yield
    jax.config.update("jax_enable_compilation_cache", True)
    compilation_cache.reset_cache()


@pytest.mark.thorough
def test_a_sweep_has_the_peer_stops_where_memory_ends_and_is_kept(run, refusal, tmp_path):
    sweep = (*QUICK, "--tables", 4, 10**6, 10**7, "--devices", 2, "--memory-gb", 0.1)
    jax.jit(lambda x: -x)(1)  # by now JAX has settled on using its cache
    events = []
    jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
    status, output, errors = run(*sweep, "--out", tmp_path, "--json")
    assert not [name for name in events if "cache_hits" in name or "use_cache" in name]
    found = json.loads(output)
    assert status == 0 and "Stopped at sparrow_mahjong play, 1,000,000 tables" in errors
    measured, stopped = (
        [(row["engine"], row["devices"], row["tables"]) for row in found[key]]
        for key in ("results", "stopped")
    )
    assert measured == [("sparrow_mahjong", 2, 4), ("pgx", 2, 4)]
    assert stopped == [("sparrow_mahjong", 2, 10**6), ("pgx", 2, 10**6)]
    assert "100 MB are free" in found["stopped"][0]["reason"]
    for row in found["results"]:
        assert 0 < row["slowest"] <= row["steps_per_s"] <= row["fastest"]
        assert row["peak_bytes"] > 2 * row["bytes_per_table"] > 2 * 11 * 15
    assert found["versions"]["jax"] == jax.__version__ and found["format"] == 1
    assert json.loads((tmp_path / "bench.json").read_text()) == found
    assert image.imread(tmp_path / "bench.png").std() > 0
    assert "--overwrite" in refusal(*sweep, "--out", tmp_path)


@pytest.mark.thorough
def test_every_part_gets_a_row(run):
    status, output, _ = run(*QUICK, "--tables", 4, "--devices", 1, "--part", "all", "--no-peers")
    parts = [line.split()[1] for line in output.splitlines() if "sparrow_mahjong" in line]
    assert status == 0
    batched = "play step observation tokens resample reset ppo bot pgx_reset"
    assert " ".join(parts) == f"{batched} python pettingzoo vector"


@pytest.mark.thorough
def test_the_replay_of_a_bot_ends_where_its_recording_did():
    engine = workloads.Engine(mjenv.make("sparrow_mahjong"))
    workload = workloads.bot(engine, 4, mesh_of(jax.devices()[:1]))
    position = jax.jit(workload.start)()
    (first, recorded, *_), (_, replayed, *_) = position[0], jax.jit(workload.advance)(position)[0]
    np.testing.assert_array_equal(replayed.observation, recorded.observation)
    assert (first.observation != recorded.observation).any()


def test_a_program_whose_plan_does_not_fit_is_never_run():
    huge = timing.Workload(lambda: jax.numpy.zeros(10**12, bool), lambda x: x, 1, 1)
    with pytest.raises(MemoryError, match="it needs 1,000,000 MB"):
        timing.time_workload(huge, 0.01, room=10**9)


@pytest.mark.thorough
def test_a_survey_checks_the_pins_and_times_every_way(run, tmp_path):
    flags = "--survey", "--tables", 64, "--no-peers", "--minutes", 30, "--out", tmp_path
    status, output, _ = run(*QUICK, *flags)
    found = json.loads((tmp_path / "bench.json").read_text())
    assert (status, found["stopped"]) == (0, []) and "plays as pinned" in output
    assert found["pins"] == [{"engine": "sparrow_mahjong", "version": "v1", "matches": True}]
    assert [(row["part"], row["way"]) for row in found["results"]] == [
        ("play", None),
        ("ppo", None),
        *(("play", way) for way in ("chunk", "loop")),
    ]
    [digest] = {row["digest"] for row in found["results"] if row["part"] == "play"}
    assert digest


def test_a_survey_fails_if_a_way_plays_other_games(run, monkeypatch):
    def row(tables, way, digest):
        found = report.Row.of("riichi", "play", 1, tables, timing.Timing([1]), way)
        return "results", asdict(replace(found, digest=digest))

    findings = [("machine", report.machine([], [])), row(8, None, "a"), row(16, None, "b")]
    monkeypatch.setattr(survey, "findings", lambda *_: findings)
    findings.append(row(8, "loop", "a"))
    assert run("bench", "--survey")[0] == 0
    findings.append(row(16, "loop", "a"))
    status, output, _ = run("bench", "--survey")
    assert status == 1 and "riichi (loop) PLAYS OTHER GAMES than the default way at 16" in output


@pytest.mark.thorough
def test_a_survey_that_cannot_lower_a_program_says_why(refusal, monkeypatch):
    monkeypatch.setenv("MJENV_CHUNK_SCALE", "big")
    assert "MJENV_CHUNK_SCALE must be above 0" in refusal(*QUICK, "--survey", "--no-peers")


def test_a_survey_or_an_estimate_that_cannot_run_says_why(refusal):
    assert "extra `tpu`" in refusal("bench", "--compile-for", "v5e")
    assert "extra `cuda`" in refusal("bench", "--compile-for", "h100")
    assert "too short" in refusal("bench", "--survey", "--minutes", 0.01)
    assert "not both" in refusal("bench", "--survey", "--compile-for", "h100")
