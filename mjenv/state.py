"""The state that `Env` hands to users, and its pictures."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np
import pgx
from flax import struct
from jax import Array

from mjenv import given
from mjenv.core.rules import Rules
from mjenv.core.table import Table
from mjenv.files import home_path, write_atomically
from mjenv.options import require
from mjenv.render import svg, text
from mjenv.render.scene import scene_of

Theme = Literal["light", "dark"] | None


@struct.dataclass
class State(pgx.State):
    """pgx's six public fields. Ask the env for anything else."""

    current_player: Array  # int32[]
    observation: Array  # bool[kind, plane]: the current player's view
    rewards: Array  # float32[player]: earned by the last step
    terminated: Array  # bool[]
    truncated: Array  # bool[]: never set by the env, but respected
    legal_action_mask: Array  # bool[action]: all true once terminated
    _step_count: Array  # int32[]
    _table: Table
    _legal: Array  # uint32[word]: the mask's bits, whatever the end flags say
    _rewarded: Array  # int32[seat]: the scores that rewards have accounted for
    _rules: Rules = struct.field(pytree_node=False)

    @property
    def env_id(self) -> str:
        return self._rules.id

    def to_svg(
        self, *, color_theme: Theme = None, scale: float | None = None, player_id: Any = None
    ) -> str:
        """A picture of the table, or a grid for a batch: all hands, or one player's view."""
        layout = svg.themed(self._rules.flow, color_theme)
        return svg.draw(layout, [self._scenes(player_id)], 1 if scale is None else scale)

    def save_svg(
        self,
        filename: str | Path,
        *,
        color_theme: Theme = None,
        scale: float | None = None,
        player_id: Any = None,
    ) -> None:
        picture = self.to_svg(color_theme=color_theme, scale=scale, player_id=player_id)
        write_atomically(home_path(filename), picture.encode())

    def to_text(self, *, player_id: Any = None) -> str:
        """The same as `to_svg`, in a few lines of mpsz notation."""
        tiles = self._rules.flow.tiles
        return "\n\n".join(text.write(tiles, scene) for scene, _ in self._scenes(player_id))

    def _scenes(self, player_id: Any) -> list[svg.Seen]:
        """`player_id` may be one for each table."""
        rules, batch = self._rules, np.shape(self.terminated)
        count = math.prod(batch)
        require(0 < count <= svg.MAX_TABLES, f"can draw 1 to {svg.MAX_TABLES} tables, not {count}")
        require(np.shape(player_id) in ((), batch), "give one player_id, or one for each table")
        tables, players, scenes = jax.device_get(self._table), np.broadcast_to(player_id, batch), []
        for index in np.ndindex(batch):
            table = jax.tree.map(lambda x, index=index: np.asarray(x)[index], tables)
            seat = None
            if player_id is not None:
                player = int(given.player(players[index], table.num_seats))
                seat = rules.players(table).index(player)
            scenes.append((scene_of(rules.for_one_hand, table, seat), seat or 0))
        return scenes


def save_svg_animation(
    states: Sequence[State],
    filename: str | Path,
    *,
    color_theme: Theme = None,
    scale: float | None = None,
    frame_duration_seconds: float | None = None,
    player_id: Any = None,
) -> None:
    """Show `states` one after another, in a loop. The keywords are pgx's and those of `to_svg`."""
    seconds = 0.5 if frame_duration_seconds is None else frame_duration_seconds
    require(0 < seconds < math.inf, f"frame_duration_seconds must be above 0, not {seconds}")
    kinds = {(state._rules, np.shape(state.terminated)) for state in states}
    require(len(kinds) == 1, "an animation needs a list of states of one env and one batch size")
    layout = svg.themed(states[0]._rules.flow, color_theme)
    frames = [state._scenes(player_id) for state in states]
    picture = svg.draw(layout, frames, 1 if scale is None else scale, seconds)
    write_atomically(home_path(filename), picture.encode())
