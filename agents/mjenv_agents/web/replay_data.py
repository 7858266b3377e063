"""All that the replay page shows. A piece of it is listed only when it changes."""

from typing import Any

import numpy as np

from mjenv._util.progress import progress_bar
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, ENDED, SETTLED
from mjenv.env.internals import rules_of, table_of
from mjenv.records.events import Fields
from mjenv.records.live import narration, own_log
from mjenv.records.live.own_log import Moment
from mjenv.records.record import Record
from mjenv.render.layout import Layout
from mjenv_agents.player import Player
from mjenv_agents.web import frames, html
from mjenv_agents.web.frames import Frame, Hand

_CHOICES_SHOWN = 5  # and the move played


def of(record: Record, agent: Player | None) -> dict[str, Any]:
    rules, owner = rules_of(record.env).for_one_hand, own_log.owner(record)
    layout, listed, index = html.layout_of(rules.flow), list[Any](), list[Any]()
    changes: dict[int | str, list[tuple[int, Any]]] = {}
    hands = frames.of_whole_record(record) if owner is None else frames.of_own_log(record, owner)
    players, end = frames.names_of(record), record.events[-1]
    count = sum(event["type"] == "start_kyoku" for event in record.events)
    with progress_bar() as bar:
        for hand in bar.track(hands, count, description="drawing hands"):
            first, names = len(listed), [players[seat] for seat in hand.seats]
            if len(index) + 1 == count:
                hand = _closed(hand, _final_scores(record, hand))
            if agent:
                agent.start_hand(hand.seats)
            for frame in hand.frames:
                for slot, piece in _pieces(layout, frame, names).items():
                    so_far = changes.setdefault(slot, [])
                    so_far += [] if so_far and so_far[-1][1] == piece else [(len(listed), piece)]
                listed.append(
                    {"status": frame.scene.status} | _decision(rules, frame.moment, agent)
                )
            titles = {"title": f"{len(index) + 1}. {frame.scene.title}", "end": frame.scene.status}
            index.append({"first": first, "last": len(listed) - 1, "seats": hand.seats} | titles)
    is_whole = end["type"] == "end_game" and not end.get("unfinished")
    is_match = is_whole and rules_of(record.env).episode == "match"
    return {
        "names": players,
        "owner": owner,
        "holders": [layout.holders(seat) for seat in range(rules.flow.seats)],
        "changes": changes,
        "frames": listed,
        "hands": index,
        "standings": html.places(
            rules_of(record.env), players, _final_scores(record, hand), is_match
        ),
        "is_match": is_match,
    }


def _closed(hand: Hand, final_scores: list[int]) -> Hand:
    *earlier, last = hand.frames
    if last.account is None:
        return hand
    scores = [final_scores[seat] for seat in hand.seats]
    return hand._replace(
        frames=[*earlier, Frame(last.moment, *html.closed(last.scene, last.account, scores))]
    )


def _pieces(layout: Layout, frame: Frame, names: list[str]) -> dict[int | str, Any]:
    """Numbers the pieces of the picture, then each hand face down, and names the rest."""
    flow, covered = layout.flow, frame.scene.sides
    if table_of(frame.moment.state).phase != SETTLED:
        covered = [side.face_down(flow) for side in covered]
    found: dict[int | str, Any] = {"set_aside": html.sides(flow, frame.scene)}
    found |= enumerate([*layout.pieces(frame.scene), *map(layout.hand, covered)])
    return found | ({"account": html.account(flow, frame.account, names)} if frame.account else {})


def _final_scores(record: Record, last: Hand) -> list[int]:
    if (end := record.events[-1])["type"] == "end_game" and end.get("scores") is not None:
        return Fields(rules_of(record.env).flow, end).points("scores")
    return [last.scores[last.seats.index(seat)] for seat in range(len(last.seats))]


def _decision(rules: Rules, moment: Moment, agent: Player | None) -> dict[str, Any]:
    table, seat, played = table_of(moment.state), int(moment.state.current_player), moment.action
    if played is None or table.phase == ENDED:
        return {}
    chances = agent.probabilities(moment.state) if agent else None
    actions, found = [played], dict[str, Any](seat=seat, is_claim=bool(table.phase == CLAIMS))
    if chances is not None:
        ranked = np.argsort(-chances, kind="stable")[:_CHOICES_SHOWN].tolist()
        likeliest = [action for action in ranked if chances[action]]
        actions = likeliest + [played] * (played not in likeliest)
        found["disagrees"] = bool(chances[played] < chances.max())
    found["choices"] = [
        html.describe(rules.flow, narration.move(rules, table, seat, action))
        | ({} if chances is None else {"chance": round(float(chances[action]), 3)})
        | ({"played": True} if action == played else {})
        for action in actions
    ]
    return found
