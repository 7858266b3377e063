"""The core's building blocks."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.extend.random import threefry_2x32
from scipy import stats

import mjenv
from mjenv import _ways
from mjenv._ops import rarely
from mjenv._ops.threefry import threefry
from mjenv.hand import packed
from mjenv.tiles import notation
from mjenv.tiles.kinds import STANDARD, TileSet
from tests.support.games import assert_same

words = st.integers(0, 2**32 - 1).map(np.uint32)
counts = st.lists(st.integers(0, 4), min_size=34, max_size=34).map(np.array)
TILES = TileSet(STANDARD.kinds, reds=("5m", "5p"), bonus=("flower1", "rat"))


@given(words, words, words, words)
def test_threefry_equals_that_of_jax(first, second, high, low):
    key = jnp.array([first, second])
    left, right = threefry_2x32(key, jnp.array([high, low]))
    assert threefry(key, jnp.array(high), jnp.array(low)) == (left, right)


@given(counts)
def test_packed_counts_behave_like_arrays(counts):
    tiles = packed.from_tiles(np.repeat(np.arange(34), counts), 4)
    assert packed.unpack(tiles, 34).tolist() == counts.tolist()
    assert packed.pack(counts).tolist() == tiles.tolist()
    assert packed.total(tiles) == counts.sum()
    assert packed.count(tiles, np.arange(64)).tolist() == [*counts, *[0] * 30]
    for copies in range(1, 5):
        enough = packed.at_least(tiles, copies)
        assert packed.to_kinds(enough) == np.flatnonzero(counts >= copies).tolist()


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
@pytest.mark.parametrize("shape", [(), (1,), (70,), (3, 7), (2, 3, 4)])
@pytest.mark.parametrize("in_chunks", [False, True])
def test_rarely_equals_a_plain_select(shape, share, in_chunks):
    rng = np.random.default_rng(0)
    needed, x = rng.random(shape) < share, rng.integers(99, size=(*shape, 2), dtype=np.int32)

    def one_table(needed, x):
        def update(value, offset):
            changed = value["changed"] * 2 + offset
            if in_chunks:  # a kernel cannot sort
                changed = jnp.sort(changed[:, None])[:, 0]
            return value | {"changed": changed, "unread": offset, "empty": value["empty"] + 1}

        value = {"changed": x, "kept": x, "unread": jnp.int32(0), "empty": x[:0]}
        return rarely(update, needed, value, jnp.int32(5), one_in=8)

    for _ in shape:
        one_table = jax.vmap(one_table)
    result = jax.jit(one_table)(needed, x)
    np.testing.assert_array_equal(result["unread"], 5 * needed)
    np.testing.assert_array_equal(result["changed"], np.where(needed[..., None], 2 * x + 5, x))
    np.testing.assert_array_equal(result["kept"], x)


@pytest.mark.parametrize("tables", [(), (1,), (9,)])
def test_a_step_compiles_whichever_of_its_inputs_are_constants(tables):
    env = mjenv.make("sparrow_mahjong")
    init, step = env.init, mjenv.auto_reset(env.step, env.init)
    for _ in tables:
        init, step = jax.vmap(init), jax.vmap(step)
    keys = jax.random.split(jax.random.key(0), tables)
    state, illegal = init(keys), np.full(tables, 99)
    expected = step(state, illegal, keys)
    assert_same(jax.jit(lambda: step(state, illegal, keys))(), expected)
    assert_same(jax.jit(lambda keys: step(state, illegal, keys))(keys), expected)


def test_a_bad_chunk_scale_is_named(monkeypatch):
    monkeypatch.setenv("MJENV_CHUNK_SCALE", "big")
    double = jax.vmap(lambda needed, x: rarely(lambda x: 2 * x, needed, x, one_in=2))
    with (
        _ways.in_use("loop"),
        pytest.raises(ValueError, match="MJENV_CHUNK_SCALE must be above 0, not 'big'"),
    ):
        jax.jit(double)(np.ones(4, bool), np.arange(4))


@pytest.mark.parametrize(
    "text",
    ["12m05p7z rat", "1m 2m 5pr 5p 7z rat", "1 2 M, 0 5 P\t7Z RAT\n", "\uff11\uff12m5r5p7zrat"],
)
def test_tiles_read_alike_however_they_are_typed(text):
    assert [TILES.name(t) for t in notation.parse(text, TILES)] == [
        "1m",
        "2m",
        "5pr",
        "5p",
        "7z",
        "rat",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("123", "cannot read"), ("8z", "no tile 8z"), ("0s", "no red 5s"), ("1m" * 2000, "at most")],
    ids=range(4),
)
def test_bad_tiles_are_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        notation.parse(text, TILES)


@given(st.text("0123456789mpszr ,atflowe"))
def test_any_text_is_tiles_or_a_value_error(text):
    try:
        tiles = notation.parse(text, TILES)
    except ValueError:
        return
    assert notation.parse(" ".join(map(TILES.name, tiles)), TILES) == tiles


@pytest.mark.parametrize("env_id", ["suzume_jong", "singapore"])
def test_every_tile_is_equally_likely_in_every_place(env_id):
    env, deals = mjenv.make(env_id), 20_000

    @jax.jit
    @jax.vmap
    def deal(key):
        state = env.init(key)
        return env.wall(state), env.dealer(state)

    walls, dealers = jax.device_get(deal(jax.random.split(jax.random.key(0), deals)))
    box = env._rules.flow.tiles.tiles
    assert (np.sort(walls) == np.sort(box)).all()
    tiles = np.unique(box)
    seen = np.stack([(walls == tile).sum(0) for tile in tiles])
    assert stats.chi2_contingency(seen).pvalue > 0.001
    assert stats.chisquare(np.bincount(dealers)).pvalue > 0.001
