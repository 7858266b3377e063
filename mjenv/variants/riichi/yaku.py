"""The value of a riichi hand: yaku, dora, fu and limits."""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import either, i32, sum_of
from mjenv._ops import once
from mjenv._ops.masks import when
from mjenv.core.table import Value
from mjenv.core.traits import Flag
from mjenv.core.win import Win
from mjenv.hand import packed
from mjenv.hand.patterns import Patterns
from mjenv.hand.readings import (
    DRAGONS,
    GREENS,
    HONOURS,
    SIMPLES,
    TERMINALS,
    WINDS,
    Reading,
    best_reading,
)
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import GREEN_DRAGON, NO_TILE, NORTH, RANKS, RED_DRAGON, WHITE_DRAGON
from mjenv.variants.common import basic_points, four_sets
from mjenv.variants.riichi.options import RiichiOptions

SHAPES = Shapes(seven_pairs="distinct")
_DECLARED = "riichi", "double_riichi"
FLAGS = four_sets.FLAGS | {
    **dict.fromkeys(_DECLARED, Flag(melds="concealed")),
    "ippatsu": Flag(needs=_DECLARED, excludes=("replacement",)),
    "first_turn": Flag(melds="none", excludes=(*_DECLARED, "last_tile")),
}

MANGAN = 2000  # base points
YAKUMAN = 8000
YAKUMAN_HAN = 13

# Han when closed, and when open.
YAKU = {
    "menzen_tsumo": (1, 0),
    "riichi": (1, 0),
    "double_riichi": (2, 0),
    "ippatsu": (1, 0),
    "chankan": (1, 1),
    "rinshan": (1, 1),
    "haitei": (1, 1),
    "houtei": (1, 1),
    "pinfu": (1, 0),
    "tanyao": (1, 1),
    "iipeikou": (1, 0),
    "seat_wind": (1, 1),
    "round_wind": (1, 1),
    "white_dragon": (1, 1),
    "green_dragon": (1, 1),
    "red_dragon": (1, 1),
    "chiitoitsu": (2, 0),
    "chanta": (2, 1),
    "ittsu": (2, 1),
    "sanshoku_doujun": (2, 1),
    "sanshoku_doukou": (2, 2),
    "sankantsu": (2, 2),
    "toitoi": (2, 2),
    "sanankou": (2, 2),
    "shousangen": (2, 2),
    "honroutou": (2, 2),
    "ryanpeikou": (3, 0),
    "junchan": (3, 2),
    "honitsu": (3, 2),
    "chinitsu": (6, 5),
}
DOUBLE_LIMITS = ("suuankou_tanki", "junsei_chuuren", "kokushi_13", "daisuushii")
LIMITS = (
    *("tenhou", "chiihou", "daisangen", "suuankou", "tsuuiisou", "ryuuiisou", "chinroutou"),
    *("chuuren", "kokushi", "shousuushii", "suukantsu", *DOUBLE_LIMITS),
)
DORA = {"dora": 63, "ura_dora": 63, "red_five": 3}
_RENHOU_HAN = 5

# A yaku's count is its han; a limit's is how many yakuman it is worth.
PATTERNS = Patterns(
    (*YAKU, "renhou", *DORA, *LIMITS),
    most={name: han for name, (han, _) in YAKU.items()}
    | {"renhou": _RENHOU_HAN, **DORA, **dict.fromkeys(DOUBLE_LIMITS, 2)},
)


def _valued_pair(win: Win, reading: Reading) -> Array:
    """Counts the reasons for which a pung of the pair would be a yaku."""
    pair = reading.pair
    return i32(pair.any(DRAGONS)) + pair.has_wind(win.seat_wind) + pair.has_wind(win.round_wind)


def _yaku(options: RiichiOptions, win: Win, reading: Reading) -> dict[str, Array]:
    flags, self_draw, pungs = win.flags, win.hand.self_draw, reading.pungs
    twins = reading.chows_repeated(2).count() + reading.chows_repeated(4).count()
    outside = reading.outside & reading.chows.any()
    has_honours = reading.kinds.any(HONOURS)
    is_last = flags["last_tile"] & ~flags["replacement"]
    return {
        "menzen_tsumo": self_draw,
        "riichi": flags["riichi"] & ~flags["double_riichi"],
        "double_riichi": flags["double_riichi"],
        "ippatsu": flags["ippatsu"],
        "chankan": flags["robbing_kong"],
        "rinshan": flags["replacement"],
        "haitei": is_last & self_draw,
        "houtei": is_last & ~self_draw,
        "pinfu": reading.all_chows
        & reading.fits_two_sided_wait
        & (_valued_pair(win, reading) == 0),
        "tanyao": reading.kinds.only(SIMPLES) & (reading.is_closed | options.open_tanyao),
        "iipeikou": twins == 1,
        "seat_wind": pungs.has_wind(win.seat_wind),
        "round_wind": pungs.has_wind(win.round_wind),
        "white_dragon": pungs.any([WHITE_DRAGON]),
        "green_dragon": pungs.any([GREEN_DRAGON]),
        "red_dragon": pungs.any([RED_DRAGON]),
        "chiitoitsu": reading.is_seven_pairs,
        "chanta": outside & has_honours,
        "ittsu": reading.straight,
        "sanshoku_doujun": reading.chows.in_all_suits,
        "sanshoku_doukou": pungs.in_all_suits,
        "sankantsu": reading.kongs.count() == 3,
        "toitoi": reading.all_pungs,
        "sanankou": reading.concealed_pungs.count() == 3,
        "shousangen": reading.honour_pungs(DRAGONS, 2, with_pair=True),
        "honroutou": reading.terminals_and_honours,
        "ryanpeikou": twins == 2,
        "junchan": outside & ~has_honours,
        "honitsu": reading.half_flush,
        "chinitsu": reading.full_flush,
    }


def _limits(options: RiichiOptions, win: Win, reading: Reading) -> dict[str, Array]:
    hand, is_dealer = win.hand, win.seat_wind == 0
    is_blessed = win.flags["first_turn"] & hand.self_draw
    four_concealed = reading.concealed_pungs.count() == 4
    pairs_last = packed.count(hand.concealed, hand.winning_kind) == 2
    true_nine_gates = reading.true_nine_gates
    if options.heavenly_wait == "best":  # Any of the fourteen tiles may count as the last.
        pairs_last |= is_blessed & is_dealer
        true_nine_gates |= reading.nine_gates & is_blessed & is_dealer
    found = {
        "tenhou": is_blessed & is_dealer,
        "chiihou": is_blessed & ~is_dealer,
        "daisangen": reading.honour_pungs(DRAGONS, 3),
        "suuankou": four_concealed & ~pairs_last,
        "tsuuiisou": reading.kinds.only(HONOURS),
        "ryuuiisou": reading.kinds.only(GREENS),
        "chinroutou": reading.kinds.only(TERMINALS),
        "chuuren": reading.nine_gates & ~true_nine_gates,
        "kokushi": reading.is_thirteen_orphans & ~pairs_last,
        "shousuushii": reading.honour_pungs(WINDS, 3, with_pair=True),
        "suukantsu": reading.kongs.count() == 4,
        "suuankou_tanki": four_concealed & pairs_last,
        "junsei_chuuren": true_nine_gates,
        "kokushi_13": reading.is_thirteen_orphans & pairs_last,
        "daisuushii": reading.honour_pungs(WINDS, 4),
    }
    doubled = DOUBLE_LIMITS if options.double_yakuman else ()
    return {name: i32(is_found) << (name in doubled) for name, is_found in found.items()}


def _pair_fu(options: RiichiOptions, win: Win, reading: Reading) -> Array:
    return jnp.minimum(2 * _valued_pair(win, reading), options.double_wind_fu)


def _fu(options: RiichiOptions, win: Win, reading: Reading, is_pinfu: Array) -> Array:
    self_draw, pair = win.hand.self_draw, _pair_fu(options, win, reading)
    extras = reading.pung_points + pair + 2 * (i32(reading.fits_single_wait) + self_draw)
    fu = 20 + _closed_ron(win, reading) + (extras + 9) // 10 * 10 * ~is_pinfu
    return jnp.where(reading.is_seven_pairs, 25, jnp.where(is_pinfu, fu, jnp.maximum(fu, 30)))


def _closed_ron(win: Win, reading: Reading) -> Array:
    return 10 * i32(reading.is_closed & ~win.hand.self_draw)


def fu_by_item(options: RiichiOptions, win: Win) -> dict[str, Array]:
    """Splits the fu of the reading with the most han."""

    def judge(reading: Reading) -> tuple[Array, dict[str, Array]]:
        hans = _hans(options, win, reading)
        is_pinfu, is_pairs = hans["pinfu"] > 0, reading.is_seven_pairs
        fu = _fu(options, win, reading, is_pinfu)
        extras = basic_points.of_pungs(reading) | {
            "the pair": _pair_fu(options, win, reading),
            "the wait": 2 * i32(reading.fits_single_wait),
            "self-draw": 2 * i32(win.hand.self_draw),
        }
        items = {name: x * ~(is_pinfu | is_pairs) for name, x in extras.items()}
        items |= {"winning": 20 * i32(~is_pairs), "seven pairs": 25 * i32(is_pairs)}
        items["closed hand"] = _closed_ron(win, reading) * ~is_pairs
        rank = i32(sum(map(i32, hans.values()))) << 8 | fu
        return rank, items | {"rounding": fu - sum(items.values())}

    return best_reading(SHAPES, win.hand, judge)


def _hans(options: RiichiOptions, win: Win, reading: Reading) -> dict[str, Array]:
    found = _yaku(options, win, reading)
    return {name: found[name] * jnp.where(reading.is_closed, *YAKU[name]) for name in YAKU}


def indicated(indicators: Array, seats: int) -> Array:
    """The kind that each indicator makes a dora."""
    is_last = either(indicators == kind for kind in (8, 17, 26, NORTH, RED_DRAGON))
    first = jnp.where(indicators == RED_DRAGON, WHITE_DRAGON, indicators // RANKS * RANKS)
    kinds = jnp.where(is_last, first, indicators + 1)
    return jnp.where(indicators == 0, RANKS - 1, kinds) if seats == 3 else kinds


def _dora(options: RiichiOptions, win: Win, indicators: Array) -> Array:
    kinds = indicated(indicators, options.seats)
    tiles = win.hand.concealed + win.hand.melds.tiles
    each = packed.count(tiles, kinds) + win.extracted * (kinds == NORTH)
    return sum_of(each * (indicators != NO_TILE))


def base_points(options: RiichiOptions, han: Array, fu: Array, yakuman: Array) -> Array:
    """A non-dealer's share of a non-dealer's self-draw, before rounding."""
    counted = fu << (jnp.minimum(han, 5) + 2)
    is_mangan = (han >= 5) | (counted >= (1920 if options.kiriage else MANGAN))
    steps = i32(han >= 6) + (han >= 8) + 2 * i32(han >= 11)
    steps += 2 * i32(han >= YAKUMAN_HAN) * options.counted_yakuman
    return jnp.where(
        yakuman > 0, yakuman * YAKUMAN, jnp.where(is_mangan, MANGAN + 1000 * steps, counted)
    )


def round_up(points: Array) -> Array:
    return (points + 99) // 100 * 100


def total_points(seats: int, base: Array, is_dealer: Array, self_draw: Array) -> Array:
    """All that the winner collects, counters and deposits aside."""
    single, double = round_up(base), round_up(2 * base)
    shares = double + (seats - 2) * jnp.where(is_dealer, double, single)
    return jnp.where(self_draw, shares, round_up(base * jnp.where(is_dealer, 6, 4)))


def count_yakuman(options: RiichiOptions, limits: list[Array]) -> Array:
    counts = jnp.stack(limits, axis=-1)
    return sum_of(counts) if options.stacked_yakuman else counts.max(-1)


def score(options: RiichiOptions, win: Win) -> tuple[Value, Array]:
    """The value of the best reading, and whether the hand may win."""
    in_riichi = win.flags["riichi"] | win.flags["double_riichi"]
    dora = {
        "dora": _dora(options, win, win.indicators) + win.extracted,
        "ura_dora": _dora(options, win, win.hidden_indicators) * in_riichi,
        "red_five": packed.total(win.reds),
    }
    is_renhou = (
        win.flags["first_turn"] & ~win.hand.self_draw & (win.seat_wind != 0) & options.renhou
    )

    def judge(reading: Reading) -> tuple[Array, tuple[Array, ...]]:
        hans = _hans(options, win, reading)
        han, fu = once(
            (i32(sum(map(i32, hans.values()))), _fu(options, win, reading, hans["pinfu"] > 0))
        )
        limits = _limits(options, win, reading)
        yakuman = once(count_yakuman(options, list(limits.values())))
        rank = (yakuman << 16 | han << 8 | fu) * reading.is_complete
        return rank, (
            han,
            fu,
            yakuman,
            PATTERNS.pack(hans),
            PATTERNS.pack(limits),
            reading.is_complete,
        )

    han, fu, yakuman, yaku_words, limit_words, is_complete = best_reading(SHAPES, win.hand, judge)
    has_yaku = han > 0
    han = (han + sum(dora.values())) * has_yaku
    patterns = (yaku_words | PATTERNS.pack(dora)) * has_yaku
    is_renhou &= base_points(options, han, fu, yakuman) < MANGAN
    patterns = jnp.where(is_renhou, PATTERNS.pack({"renhou": _RENHOU_HAN}), patterns)
    han = jnp.where(yakuman > 0, yakuman * YAKUMAN_HAN, jnp.where(is_renhou, _RENHOU_HAN, han))
    base = base_points(options, han, fu, yakuman)
    is_legal = is_complete & (han > 0)
    value = Value(
        points=total_points(options.seats, base, win.seat_wind == 0, win.hand.self_draw),
        patterns=jnp.where(yakuman > 0, limit_words, patterns),
        doubles=han.astype(jnp.float32),
        minipoints=i32(fu),
    )
    return when(is_legal, value, jax.tree.map(jnp.zeros_like, value)), is_legal
