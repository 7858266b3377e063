"""Two-player mahjong, against its rulebook's examples and the published environment's records."""

import gzip
import json
from collections import Counter

import jax
import numpy as np
import pytest

import mjenv
from mjenv.records.playback import batched_start
from mjenv.tiles import notation
from tests.support import games
from tests.support.envs import HANDS

pytestmark = pytest.mark.xdist_group("two_player")

ENV, PUBLISHED = HANDS["two_player"], mjenv.make("two_player", preset="published")
CHOWS = "chow low", "chow middle", "chow high"


def our_name(move, last_discard):
    kind, _, tiles = move.rpartition(" ")
    if kind == "chow":
        return CHOWS[tiles.index(last_discard[0])]
    known = {"pung": "pung", "claim kong": "claim kong"}
    return known.get(kind, f"kong {tiles}" if kind.endswith("kong") else move)


def decisions_of(hand):
    """Yields (player, legal moves, move) as the default game asks them."""
    last_discard, has_passed = "", False
    listed = [each for each in hand["decisions"] if each[2] != "draw"]
    for number, (player, legal, move) in enumerate(listed):
        if has_passed:  # This one was answered with the one before.
            has_passed = False
        else:
            is_robbing = set(legal) == {"win", "pass win"}
            moves = {"win", "pass"} if is_robbing else set(legal) - {"pass win"}
            made = move
            if move == "pass win":
                has_passed = moves != {"win", "pass"}
                made = listed[number + 1][2] if has_passed else "pass"
            yield player, {our_name(x, last_discard) for x in moves}, our_name(made, last_discard)
        last_discard = move.split()[-1] if move.startswith("discard") else last_discard


def replayed(env, hands):
    """Checks each decision, and gives the outcomes."""
    tiles = env._rules.flow.tiles
    numbers = {tiles.name(tile): tile for tile in tiles.tiles.tolist()}
    hands = hands + hands[:1] * (games.TABLES - len(hands))
    walls = np.uint8([[numbers[name] for name in hand["wall"]] for hand in hands])
    state, scripts = batched_start(env, walls, {}), [list(decisions_of(hand)) for hand in hands]
    for hand, script in zip(hands, scripts, strict=True):
        if "wrong_rob" in hand["quirks"]:  # It holds only up to its first choice of added kongs.
            added = (sum(x.startswith("added") for x in legal) for _, legal, _ in hand["decisions"])
            del script[next(n for n, count in enumerate(added) if count > 1) :]
    for step in range(max(map(len, scripts))):
        seen, actions = games.on_host(state), np.full(games.TABLES, -1, np.int32)
        for table, script in enumerate(scripts):
            if step < len(script):
                ours = {env.action_names[x] for x in np.flatnonzero(seen.legal_action_mask[table])}
                assert (seen.current_player[table], ours) == script[step][:2], hands[table]["id"]
                actions[table] = env.action_names.index(script[step][2])
        state = games.batched(env)[1](state.replace(truncated=actions < 0), actions)
    return np.asarray(state.terminated), games.on_host(jax.vmap(env.outcome)(state))


@pytest.mark.parametrize("env", [ENV, pytest.param(PUBLISHED, marks=pytest.mark.thorough)])
def test_every_shared_hand_replays_with_its_moves_fan_and_payoffs(env, shared):
    with gzip.open(shared / "records/two-player/games.jsonl.gz", "rt") as file:
        hands, reached = list(map(json.loads, file)), Counter()
    worth = env._rules.words.worth
    for first in range(0, len(hands), games.TABLES):
        batch = hands[first : first + games.TABLES]
        has_ended, outcomes = replayed(env, batch)
        for table, hand in enumerate(batch):
            if "wrong_rob" in hand["quirks"]:
                continue
            wanted, ours = (
                hand.get("default", hand) if env is ENV else hand,
                games.lane(outcomes, table),
            )
            assert has_ended[table] and ours.payments.tolist() == wanted["payoffs"], hand["id"]
            if hand["winner"] is not None and "tie" not in hand["quirks"]:
                found = games.patterns(env, ours, hand["winner"])
                fan = {name.lower().replace("-", " "): x for name, x in wanted["fan"].items()}
                assert {x.replace("_", " "): n * worth[x] for x, n in found.items()} == fan, hand[
                    "id"
                ]
                reached.update(found)
    assert len(hands) >= 1500 and len(reached) == 64


FLOWERS = [f"{series}{number}" for series in ("flower", "season") for number in range(1, 5)]
MOST = "55z --self-draw --flag last_tile --flag replacement --flag ready --flag heavenly_ready"
MOST += "".join(f" --meld concealed_kong:{4 * x}z" for x in "1234")
MOST += "".join(f" --bonus {name}" for name in FLOWERS)
OPEN = "--meld pung:111z --meld chow:678m"


@pytest.mark.parametrize(
    ("hand", "value"),
    [
        (MOST, 368),
        (f"23m999m22z4m {OPEN}", 6),  # Half Flush alone
        (f"1222m333z3m {OPEN}", 6 + 1),  # Edge Wait, though 1m would have won too
        ("12333m555z66m3m --meld pung:111z", 6 + 2 + 2 + 1),  # A claimed 3m spoils its pung.
        ("1111223344556z6z", 48 + 4 + 2),  # Seven pairs are never All Honors.
        ("224466m1122557z7z --self-draw", 24 + 6 + 1),  # They lose 45, and so keep Self-Drawn.
        ("234m678m999m111z2z2z --self-draw --seat-wind E --flag heavenly", 92 + 6 + 2),
        ("222m444m99m11z9m --meld kong:3333m", 24 + 6 + 6 + 2 + 1),  # A kong shifts as a pung.
    ],
)
def test_the_rulebooks_examples(run, hand, value):
    assert json.loads(run("score", ENV.id, *hand.split(), "--json")[1])["value"] == value


def started(first, second, draws):
    """Deals these hands, and then these draws. The flowers that are left lie at the wall's end."""
    tiles = ENV._rules.flow.tiles
    named = notation.parse(f"{first} {second} {draws}", tiles)
    rest = (Counter(tiles.tiles.tolist()) - Counter(named)).elements()
    return ENV.init_from(np.uint8([*named, *rest]))


def played(state, moves):
    for name in moves.split(", "):
        assert name in games.legal(ENV, state), name
        state = ENV.step(state, ENV.action_names.index(name))
    return state


def held(state, player):
    counts = np.asarray(ENV.observe_hidden(state, player))[:, :4].sum(-1)
    return " ".join(np.repeat(ENV.kind_names, counts))


def test_both_players_replace_their_flowers_before_the_first_draw():
    draws = "flower3 7m 8m season1 9m"
    state = started("111122223333m flower1", "111122223333z flower2", draws)
    assert held(state, 0).endswith("3m 7m 9m") and held(state, 1).startswith("8m 1z")


def test_a_ready_player_may_wait_on_a_fifth_copy_and_then_throws_only_the_drawn_tile():
    state = started("1111z123m456m789m", "2233445566z159m", "7z 7z 2m")
    state = played(state, "ready")
    assert games.legal(ENV, state) == {"discard 7z", "discard 1z", "kong 1z"}
    state = played(state, "discard 7z, discard 7z")
    assert games.legal(ENV, state) == {"discard 2m"}


def test_a_ready_kong_may_change_the_waits():
    state = played(started("3334m111z222z555z", "3344667z156789m", "7z 7z 3m 4m"), "ready")
    state = played(state, "discard 7z, discard 7z, kong 3m, win")
    assert games.patterns(ENV, ENV.outcome(state), 0).keys() >= {
        *("out_with_replacement_tile", "heavenly_ready_hand", "four_concealed_pungs")
    }
