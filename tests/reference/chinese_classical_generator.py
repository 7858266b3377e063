"""Random Chinese Classical hands, winning and losing, with what happened around them."""

from random import Random

from .generator import common_flags, random_hand, tell_replacements_apart
from .hands import Group, Hand, count_kongs, melded_tiles
from .options import Rules
from .splits import waits
from .tiles import FLOWERS, HONOURS, KINDS, without


def random_classical_hand(rng: Random, rules: Rules) -> Hand:
    loser = rng.random() < 0.2
    hand = random_hand(rng, seven_pairs=loser, early_honours=loser, classical=True)
    hand.melds = [_perhaps_added(rng, meld) for meld in hand.melds]
    if rules.flowers:
        hand.bonus = rng.sample(FLOWERS, rng.choice([0] * 6 + [1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8]))
    if loser:
        _lose(rng, hand)
        return hand
    if not (rng.random() < 0.1 and _win_in_opening(rng, hand)):
        _win_later(rng, hand, rules)
    if hand.seat_wind == "1z" and rng.random() < 0.04:
        hand.flags.add("thirteenth_win")
    return hand


def _perhaps_added(rng: Random, meld: Group) -> Group:
    return meld._replace(added=meld.kind == "kong" and not meld.concealed and rng.random() < 0.4)


def _lose(rng: Random, hand: Hand) -> None:
    """Take one tile away, and exchange a few others."""
    if rng.random() < 0.7:  # spare the pungs
        _set_winning_tile(hand, min(hand.unmelded, key=hand.unmelded.count))
    hand.win_tile, hand.self_draw, hand.flags = None, False, {"loser"}
    for _ in range(rng.choice([0, 0, 0, 1, 2, 5])):
        tile = rng.choice(rng.choice([KINDS, HONOURS, hand.tiles]))
        if hand.tiles.count(tile) < 4:
            hand.concealed[rng.randrange(len(hand.concealed))] = tile


def _win_in_opening(rng: Random, hand: Hand) -> bool:
    """Make the hand heavenly or earthly, and say whether it could be."""
    if hand.seat_wind == "1z" and hand.self_draw and hand.nothing_claimed:
        hand.flags = {"heavenly", "replacement"} if hand.melds or hand.bonus else {"heavenly"}
        tell_replacements_apart(rng, hand)
        if "replacement" in hand.flags and len(hand.melds) >= 2:
            hand.flags.add("kong_on_kong")
    elif hand.seat_wind != "1z" and not hand.self_draw and not hand.melds:
        hand.flags = {"earthly"}
    return bool(hand.flags)


def _win_later(rng: Random, hand: Hand, rules: Rules) -> None:
    if not _win_on_named_tile(rng, hand):
        hand.flags = common_flags(rng, hand, last_discard=True)
    tell_replacements_apart(rng, hand)
    if not any(meld.concealed or meld.added for meld in hand.melds):
        hand.flags.discard("kong_on_kong")  # the second kong cannot be a claimed one
    if "replacement" in hand.flags and rules.dead_wall == 16:
        hand.flags.discard("last_tile")
    if rules.original_call and not hand.melds and rng.random() < 0.1:
        hand.flags.add("original_call")
    if rng.random() < 0.3:
        hand.exhausted = _random_exhausted(rng, hand)


def _win_on_named_tile(rng: Random, hand: Hand) -> bool:
    """Perhaps make the hand a plum blossom, a carrying pole or the moon, and say if it is."""
    chances = [
        ("5p", "replacement", 0.9 * (hand.self_draw and count_kongs(hand.melds) > 0)),
        ("2s", "robbing_kong", 0.3 * (not hand.self_draw and hand.tiles.count("2s") == 1)),
        ("1p", "last_tile", 0.2),  # on a discard it is a near miss
    ]
    for tile, flag, chance in chances:
        if tile in hand.unmelded and rng.random() < chance:
            _set_winning_tile(hand, tile)
            hand.flags = {flag}
            return True
    return False


def _set_winning_tile(hand: Hand, tile: str) -> None:
    hand.concealed, hand.win_tile = without(hand.unmelded, [tile]), tile


def _random_exhausted(rng: Random, hand: Hand) -> list[str]:
    """Most of the hand's other waits, and a few kinds that may not matter."""
    kinds = {kind for kind in waits(hand, seven_pairs=False) if rng.random() < 0.8}
    kinds.update(rng.sample(KINDS, rng.randrange(3)))
    melded = melded_tiles(hand.melds)
    return sorted(kind for kind in kinds if kind not in hand.unmelded and melded.count(kind) < 4)
