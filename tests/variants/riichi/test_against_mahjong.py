"""Values and shanten against the `mahjong` package, an independent scorer."""

import random
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from mahjong.hand_calculating.hand import HandCalculator
from mahjong.hand_calculating.hand_config import HandConfig, OptionalRules
from mahjong.meld import Meld
from mahjong.shanten import Shanten

import mjenv
from mjenv.hand import packed
from mjenv.hand.shanten import shanten, shanten_after
from mjenv.hand.shapes import ORPHANS
from mjenv.scoring.batches import score_all
from mjenv.scoring.case import Case, to_win
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.riichi.yaku import LIMITS, PATTERNS
from tests.support.records import our_tile

THEIR_NAMES = {
    "Tsumo": "menzen_tsumo",
    "DaburuRiichi": "double_riichi",
    "Iipeiko": "iipeikou",
    "Haku": "white_dragon",
    "Hatsu": "green_dragon",
    "Chun": "red_dragon",
    "Sanshoku": "sanshoku_doujun",
    "SanshokuDoukou": "sanshoku_doukou",
    "Chantai": "chanta",
    "Honroto": "honroutou",
    "Shosangen": "shousangen",
    "KokushiMusou": "kokushi",
    "DaburuKokushiMusou": "kokushi_13",
    "ChuurenPoutou": "chuuren",
    "DaburuChuurenPoutou": "junsei_chuuren",
    "SuuankouTanki": "suuankou_tanki",
    "AkaDora": "red_five",
    "UraDora": "ura_dora",
    **{
        f"{w}Wind{d}": f"{w.lower()}_wind"
        for w in ("Seat", "Round")
        for d in ("East", "South", "West", "North")
    },
}
POOLS = [
    *[range(34)] * 6,
    *[range(9), range(9, 18), range(18, 34), range(27), range(27, 34), ORPHANS, ORPHANS[:6]],
    [0, 1, 2, 9, 10, 11, 18, 19, 20, 27],
    [0, 1, 2, 6, 7, 8, 15, 16, 17, 26, 31, 32, 33],
    [19, 20, 21, 23, 25, 32],
    [4, 13, 22, 10, 11, 12],
    [27, 28, 29, 30, 9, 10, 11],
]


def random_shape(rng, kinds, has_chows):
    """Groups of kinds; the first four of a regular hand may be melded."""
    pool, shape = [kind for kind in rng.choice(POOLS) if kind in kinds], rng.random()
    if shape < 0.02:
        return [], [*ORPHANS, rng.choice(ORPHANS)]
    if shape < 0.04:
        return [], [9 + rank for rank in (0, 0, *range(9), 8, 8, rng.randrange(9))]
    if shape < 0.12 and len(pool) >= 7:
        return [], 2 * rng.sample(pool, 7)
    runs = [[k, k + 1, k + 2] for k in pool if k < 27 and k % 9 < 7 and {k + 1, k + 2} <= set(pool)]
    run_share, kong_share = rng.choice([0, 0.5, 0.8, 1]), rng.choice([0, 0, 0.2, 0.8])
    meld_share, melds, concealed = rng.choice([0, 0, 0.3, 0.8]), [], 2 * [rng.choice(pool)]
    for _ in range(4):
        is_run, is_open = runs and rng.random() < run_share, rng.random() < meld_share
        group = rng.choice(runs) if is_run else 3 * [rng.choice(pool)]
        if not is_run and rng.random() < kong_share:
            melds.append(("kong" if is_open else "concealed_kong", group + group[:1]))
        elif is_open and (has_chows or not is_run):
            melds.append(("chow" if is_run else "pung", group))
        else:
            concealed += group
    return melds, concealed


def random_win(rng, rules):
    """The same win as our `Case` and as the arguments of their calculator."""
    kinds = [k for k in range(34) if STANDARD.kinds[k] not in rules.flow.tiles.missing]
    while True:
        melds, concealed = random_shape(rng, kinds, rules.flow.allows_chows)
        if max(Counter(concealed + [k for _, group in melds for k in group]).values()) <= 4:
            break
    box = {kind: rng.sample(range(4 * kind, 4 * kind + 4), 4) for kind in kinds}
    melds = [(name, [box[kind].pop() for kind in group]) for name, group in melds]
    concealed = rng.sample([box[kind].pop() for kind in concealed], len(concealed))
    extracted = rng.randint(0, len(box[30])) if rules.seats == 3 else 0
    del box[30][:extracted]
    kongs = sum(len(ids) == 4 for _, ids in melds)
    spare = rng.sample([i for ids in box.values() for i in ids], 2 * (1 + kongs))

    is_closed, self_draw = all(name == "concealed_kong" for name, _ in melds), rng.random() < 0.5
    flags = [rng.choice(["riichi", "riichi", "double_riichi"])] * (is_closed and rng.random() < 0.4)
    dora, ura = spare[::2], spare[1::2] if flags else []
    event = rng.choice(
        ["ippatsu", "last_tile", "replacement", "robbing_kong", "first_turn", *[""] * 9]
    )
    is_possible = {
        "ippatsu": bool(flags),
        "last_tile": True,
        "replacement": self_draw and kongs,
        "robbing_kong": not self_draw
        and len(box[concealed[-1] // 4]) == 3
        and concealed[-1] // 4 not in [tile // 4 for tile in dora + ura],
        "first_turn": self_draw and not (melds or flags or extracted),
    }
    flags += [event] * bool(is_possible.get(event))
    seat, round_wind = rng.randrange(rules.seats), rng.randrange(3)

    def text(ids):
        return " ".join(STANDARD.name(our_tile(i) if rules.red_fives else i // 4) for i in ids)

    case = Case(
        concealed=text(concealed[:-1]),
        melds=tuple({"type": name, "tiles": text(ids)} for name, ids in melds),
        win_tile=text(concealed[-1:]),
        self_draw=self_draw,
        seat_wind="ESWN"[seat],
        round_wind="ESWN"[round_wind],
        flags=tuple(flags),
        dora=text(dora),
        ura_dora=text(ura),
        extracted=extracted,
    )
    config = HandConfig(
        is_tsumo=self_draw,
        is_riichi="riichi" in flags,
        is_daburu_riichi="double_riichi" in flags,
        is_ippatsu="ippatsu" in flags,
        is_rinshan="replacement" in flags,
        is_chankan="robbing_kong" in flags,
        is_haitei="last_tile" in flags and self_draw,
        is_houtei="last_tile" in flags and not self_draw,
        is_tenhou="first_turn" in flags and seat == 0,
        is_chiihou="first_turn" in flags and seat != 0,
        player_wind=27 + seat,
        round_wind=27 + round_wind,
        num_nuki_dora=extracted,
        options=OptionalRules(
            has_open_tanyao=rules.open_tanyao,
            has_aka_dora=rules.red_fives,
            has_double_yakuman=rules.double_yakuman,
            kazoe_limit=HandConfig.KAZOE_LIMITED
            if rules.counted_yakuman
            else HandConfig.KAZOE_SANBAIMAN,
            kiriage=rules.kiriage,
            is_three_player=rules.seats == 3,
        ),
    )
    types = {"chow": Meld.CHI, "pung": Meld.PON}
    return case, {
        "tiles": concealed + [i for _, ids in melds for i in ids],
        "win_tile": concealed[-1],
        "melds": [
            Meld(types.get(name, Meld.KAN), ids, name != "concealed_kong") for name, ids in melds
        ],
        "dora_indicators": dora,
        "ura_dora_indicators": ura,
        "config": config,
    }


def their_report(arguments):
    result = HandCalculator.estimate_hand_value(**arguments)
    if result.error:
        assert result.error == "no_yaku"
        return {"value": 0, "elements": [], "han": 0, "fu": 0, "legal": False}
    elements = []
    for yaku in result.yaku:
        name = THEIR_NAMES.get(type(yaku).__name__, type(yaku).__name__.lower())
        elements += [name] * (yaku.han_closed if "dora" in name or name == "red_five" else 1)
    figures = {"value": result.cost["total"], "han": result.han, "fu": result.fu}
    return figures | {"elements": sorted(elements), "legal": True}


@pytest.mark.parametrize(
    ("env_id", "options", "share"),
    [
        ("riichi", {}, 1),
        ("sanma", {}, 0.3),
        (
            "riichi",
            {
                "red_fives": False,
                "open_tanyao": False,
                "double_yakuman": True,
                "counted_yakuman": False,
                "kiriage": True,
            },
            0.3,
        ),
    ],
    ids=["riichi", "sanma", "other_options"],
)
def test_values(env_id, options, share, full):
    rules, rng = mjenv.make(env_id, **options)._rules, random.Random(0)
    wins = [random_win(rng, rules) for _ in range(int(share * (100_000 if full else 6000)))]
    reached = set()
    for (case, arguments), ours in zip(
        wins, score_all([(rules, to_win(rules, case)) for case, _ in wins]), strict=True
    ):
        theirs = their_report(arguments)
        if set(LIMITS) & set(ours["elements"]):
            ours["fu"] = theirs["fu"]  # which no limit hand has
        assert ours == theirs, case
        reached.update(ours["elements"])
    if share == 1:
        assert reached == set(PATTERNS.names) - {"renhou"}


@pytest.mark.parametrize("env_id", ["riichi", "sanma"])
def test_shanten_waits_and_tenpai_discards(env_id, full):
    flow, rng = mjenv.make(env_id)._rules.flow, random.Random(1)
    kinds = [k for k in range(34) if STANDARD.kinds[k] not in flow.tiles.missing]
    hands = []
    while len(hands) < (100_000 if full else 3000):
        hand = random_shape(rng, kinds, has_chows=True)[1]
        for place in rng.sample(range(len(hand)), min(len(hand), rng.choice([0, 1, 1, 2, 4, 14]))):
            hand[place] = rng.choice([rng.choice(kinds), rng.choice(hand)])
        if max(Counter(hand).values()) <= 4:
            hands.append(rng.sample(hand, len(hand)))

    @jax.jit
    @jax.vmap
    def ours(whole, short):
        found, useful = shanten(flow.shapes, flow.tiles, jnp.stack([short, whole]))
        quicker = shanten_after(flow.shapes, flow.tiles, whole, (whole - short)[None])
        is_same = (quicker[0][0] == found[0]) & (quicker[1][0] == useful[0]).all()
        ready = flow.shapes.waits(short), flow.shapes.tenpai_discards(whole)
        return *found, useful[0], *ready, is_same

    def theirs(tiles):
        counts, is_whole = np.bincount(tiles, minlength=34).tolist(), len(tiles) >= 13
        return Shanten.calculate_shanten(counts, is_whole, is_whole, env_id == "sanma")

    both = [np.array([packed.from_tiles(hand[cut:], 4) for hand in hands]) for cut in (0, 1)]
    results = zip(hands, *jax.device_get(ours(*both)), strict=True)
    for index, (hand, short, whole, useful, waits, discards, is_same) in enumerate(results):
        assert (short, whole, is_same) == (theirs(hand[1:]), theirs(hand), True), hand
        assert packed.to_kinds(waits) == packed.to_kinds(useful * (short == 0)), hand
        if index % 5 == 0:
            draws = [k for k in kinds if hand[1:].count(k) < 4 and theirs([*hand[1:], k]) < short]
            ready = {k for i, k in enumerate(hand) if theirs(hand[:i] + hand[i + 1 :]) == 0}
            assert (packed.to_kinds(useful), packed.to_kinds(discards)) == (draws, sorted(ready)), (
                hand
            )
