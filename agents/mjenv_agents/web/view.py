"""`mjenv view`."""

import base64
import gzip
import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tyro.conf import Positional

from mjenv._util.files import home_path, require_new, write_atomically
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import AgentFlags
from mjenv.core.table import ENDED, SETTLED
from mjenv.env.internals import for_one_hand, rules_of, table_of
from mjenv.env.state import State
from mjenv.records import replay
from mjenv.records.dataset import take
from mjenv.records.live import narration
from mjenv.records.playback import HANDS_AT_ONCE, Playback, Step
from mjenv.records.record import Record
from mjenv.render.scene import scene_of
from mjenv_agents.loading import load
from mjenv_agents.player import Player
from mjenv_agents.web import html

_CHOICES_SHOWN = 5  # and the move played


class _Moment(NamedTuple):
    state: State
    action: int | None = None  # None at the end of a hand


@dataclass(frozen=True)
class View(AgentFlags):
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
        env, agent = record.env, None
        if self.agent is not None:
            agent = Player(for_one_hand(env), load(self.agent, env))
        try:
            game = _script(record, _hands(record), agent) | {"agent": self.agent}
        except InputError as error:
            raise InputError(f"{self.record}: {error}") from None
        packed = gzip.compress(json.dumps(game, separators=(",", ":")).encode(), mtime=0)
        title = f"{env.id}: {self.record.name}"
        page = html.page("view", title, rules_of(env).flow, base64.b64encode(packed).decode())
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, page.encode(errors="replace"))
        print(f"Wrote {self.out}: open it in a browser")


def _hands(record: Record) -> Iterator[list[_Moment]]:
    trials = replay.trials(record.events, record._hands)
    for first in range(0, len(trials), HANDS_AT_ONCE):
        batch = trials[first : first + HANDS_AT_ONCE]
        playback = Playback(record.env, [trial.hand for trial in batch])
        hands: list[list[_Moment]] = [[] for _ in batch]
        for step in playback:
            for lane, moment in _moments(step):
                hands[lane].append(moment)
        found = replay.mismatches(record.env, batch, playback)
        for number, mismatch in enumerate(found, first + 1):
            if mismatch:
                _object_to(number, mismatch)
        last = jax.device_get(playback.states)
        yield from ([*moments, _Moment(take(last, lane))] for lane, moments in enumerate(hands))


def _moments(step: Step) -> Iterator[tuple[int, _Moment]]:
    before = jax.device_get(step.before)
    for lane in step.lanes.tolist():
        action = int(step.actions[lane])
        # A saved game may end on an illegal action.
        is_legal = action in np.flatnonzero(before.legal_action_mask[lane])
        yield lane, _Moment(take(before, lane), action if is_legal else None)


def _object_to(hand: int, mismatch: replay.Mismatch) -> None:
    """Warns of a hand that is scored otherwise, and refuses one that cannot be played."""
    difference = "hand {}, event {}: expected {}, got {}".format(hand, *mismatch)
    complaint = f"{difference}; for other rules give --preset or --option"
    require("move" not in mismatch.expected, complaint)
    warnings.warn(complaint, stacklevel=1)


def _script(record: Record, hands: Iterator[list[_Moment]], agent: Player | None) -> dict[str, Any]:
    """All that the page shows. A piece of the picture is listed only when it changes."""
    rules, names = rules_of(record.env).for_one_hand, record.names
    layout, frames, index = html.layout_of(rules.flow), list[Any](), list[Any]()
    pieces: dict[int, list[tuple[int, str]]] = {}
    with progress_bar() as bar:
        for moments in bar.track(hands, len(record._hands), description="drawing hands"):
            first = len(frames)
            if agent:
                agent.start_hand()
            for moment in moments:
                table = table_of(moment.state)
                scene = scene_of(rules, table, names=names)
                covered = scene.sides
                if table.phase != SETTLED:
                    covered = [side.face_down() for side in covered]
                for slot, piece in enumerate([*layout.pieces(scene), *map(layout.hand, covered)]):
                    changes = pieces.setdefault(slot, [])
                    changes += [] if changes and changes[-1][1] == piece else [(len(frames), piece)]
                words = {"status": scene.status, "details": scene.details}
                frames.append(words | _decision(rules, moment, agent))
            title = f"{scene.title}: {scene.status}"
            index.append({"first": first, "last": len(frames) - 1, "title": title})
    holders = [layout.holders(seat) for seat in range(len(names))]
    return {
        "names": names,
        "holders": holders,
        "pieces": list(pieces.values()),
        "frames": frames,
        "hands": index,
    }


def _decision(rules: Any, moment: _Moment, agent: Player | None) -> dict[str, Any]:
    table, seat, played = table_of(moment.state), int(moment.state.current_player), moment.action
    if played is None or table.phase == ENDED:
        return {}
    chances = agent.probabilities(moment.state) if agent else None
    actions, found = [played], dict[str, Any](seat=seat)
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
