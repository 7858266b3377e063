"""`mjenv view`."""

import base64
import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tyro.conf import Positional

from mjenv.console import RuleFlags, progress_bar
from mjenv.core.table import ENDED, SETTLED, Table
from mjenv.files import home_path, require_new, write_atomically
from mjenv.options import require
from mjenv.records import narration, replay
from mjenv.records.playback import HANDS_AT_ONCE, Playback
from mjenv.records.record import Record
from mjenv.render.scene import scene_of
from mjenv_agents.loading import load
from mjenv_agents.pages import html
from mjenv_agents.policy import probabilities

_CHOICES_SHOWN = 5  # and the move played


class _Moment(NamedTuple):
    table: Table
    seat: int = 0
    action: int | None = None  # None at the end of a hand
    chances: np.ndarray | None = None  # float32[action]: the agent's


@dataclass(frozen=True)
class View(RuleFlags):
    """Write a page on which to step through a game.

    Example: mjenv view game.jsonl --out game.html --agent ppo
    """

    record: Positional[Path]
    """A saved game, mjai, Tenhou XML or tenhou.net/6 JSON."""
    out: Path
    """The HTML file to write."""
    agent: str | None = None
    """Show what this agent would do at each decision, and mark where it disagrees."""
    overwrite: bool = False
    """Replace the file if it is already there."""

    def run(self) -> None:
        out = home_path(self.out)
        require(out.resolve() != home_path(self.record).resolve(), "--out would replace the record")
        require_new(out, self.overwrite)
        record = Record.load(self.record, **self.rule_options())
        env, judge = record.env, None
        if self.agent is not None:
            judge = jax.jit(jax.vmap(probabilities(load(self.agent, env))))
        try:
            game = _script(record, _hands(record, judge)) | {"agent": self.agent}
        except ValueError as error:
            raise ValueError(f"{self.record}: {error}") from None
        packed = gzip.compress(json.dumps(game, separators=(",", ":")).encode(), mtime=0)
        title = f"{env.id}: {self.record.name}"
        page = html.page("view", title, env._rules.flow, base64.b64encode(packed).decode())
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, page.encode(errors="replace"))
        print(f"Wrote {self.out}: open it in a browser")


def _hands(record: Record, judge: Callable[..., Any] | None) -> Iterator[list[_Moment]]:
    trials = replay.trials(record.events, record._hands)
    for first in range(0, len(trials), HANDS_AT_ONCE):
        batch = trials[first : first + HANDS_AT_ONCE]
        playback, hands = Playback(record.env, [each.hand for each in batch]), [[] for _ in batch]  # type: ignore[var-annotated]
        for before, actions, lanes in playback:
            chances = judge and np.asarray(judge(before.observation, before.legal_action_mask))
            tables, seats, masks = jax.device_get(
                (before._table, before.current_player, before.legal_action_mask)
            )
            for lane in lanes.tolist():
                own, action = None if chances is None else chances[lane], int(actions[lane])
                is_legal = masks[
                    lane, action : action + 1
                ].any()  # a saved game may end on one that is not
                hands[lane].append(
                    _Moment(
                        _lane(tables, lane), int(seats[lane]), action if is_legal else None, own
                    )
                )
        for number, mismatch in enumerate(
            replay.mismatches(record.env, batch, playback), first + 1
        ):
            if mismatch:
                difference = "event {}: expected {}, got {}".format(*mismatch)
                raise ValueError(
                    f"hand {number}, {difference}; for other rules give --preset or --option"
                )
        tables = jax.device_get(playback.states._table)
        yield from ([*moments, _Moment(_lane(tables, lane))] for lane, moments in enumerate(hands))


def _lane(tables: Table, lane: int) -> Table:
    return jax.tree.map(lambda x: x[lane], tables)


def _script(record: Record, hands: Iterator[list[_Moment]]) -> dict[str, Any]:
    """All that the page shows. A piece of the picture is listed only when it changes."""
    rules, names = record.env._for_one_hand._rules, record.names
    layout, frames, index = html.layout_of(rules.flow), list[Any](), list[Any]()
    pieces: dict[int, list[tuple[int, str]]] = {}
    with progress_bar() as bar:
        for moments in bar.track(hands, len(record._hands), description="drawing hands"):
            first = len(frames)
            for moment in moments:
                scene = scene_of(rules, moment.table, names=names)
                covered = scene.sides
                if moment.table.phase != SETTLED:
                    covered = [side.face_down() for side in covered]
                for slot, piece in enumerate([*layout.pieces(scene), *map(layout.hand, covered)]):
                    changes = pieces.setdefault(slot, [])
                    changes += [] if changes and changes[-1][1] == piece else [(len(frames), piece)]
                frames.append(
                    {"status": scene.status, "details": scene.details} | _decision(rules, moment)
                )
            index.append(
                {"first": first, "last": len(frames) - 1, "title": f"{scene.title}: {scene.status}"}
            )
    holders = [layout.holders(seat) for seat in range(len(names))]
    return {
        "names": names,
        "holders": holders,
        "pieces": list(pieces.values()),
        "frames": frames,
        "hands": index,
    }


def _decision(rules: Any, moment: _Moment) -> dict[str, Any]:
    table, seat, played, chances = moment
    if played is None or table.phase == ENDED:
        return {}
    actions, found = [played], dict[str, Any](seat=seat)
    if chances is not None:
        likeliest = [
            a for a in np.argsort(-chances, kind="stable")[:_CHOICES_SHOWN].tolist() if chances[a]
        ]
        actions = likeliest + [played] * (played not in likeliest)
        found["disagrees"] = bool(chances[played] < chances.max())
    found["choices"] = [
        html.describe(rules.flow, narration.move(rules, table, seat, action))
        | ({} if chances is None else {"chance": round(float(chances[action]), 3)})
        | ({"played": True} if action == played else {})
        for action in actions
    ]
    return found
