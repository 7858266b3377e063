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

from mjenv._util.files import home_path, write_atomically
from mjenv._util.validation import require
from mjenv.core.rules import Rules
from mjenv.core.table import Table
from mjenv.env import checks
from mjenv.env.packed_state import Packable
from mjenv.render import svg, text
from mjenv.render.scene import scene_of

Theme = Literal["light", "dark"] | None


@struct.dataclass
class State(Packable, pgx.State):
    """One table, or under `jax.vmap` a batch. It has pgx's six fields; ask the env for the rest.

    Attributes:
        current_player: `int32[]`, who is to act.
        observation: `bool[kind, plane]`, what that player may know.
        rewards: `float32[player]`, what the last step earned.
        terminated: `bool[]`, whether the episode has ended.
        truncated: `bool[]`, never set by the env; if you set it, steps change nothing.
        legal_action_mask: `bool[action]`, all true once terminated.
    """

    current_player: Array
    observation: Array
    rewards: Array
    terminated: Array
    truncated: Array
    legal_action_mask: Array
    _step_count: Array  # int32[]
    _table: Table
    _legal: Array  # uint32[word]: the mask's bits, whatever the end flags say
    _rewarded: Array  # int32[player]: the scores that rewards have accounted for
    _rules: Rules = struct.field(pytree_node=False)

    @property
    def env_id(self) -> str:
        """The id of the env that made it."""
        return self._rules.id

    def to_svg(
        self, *, color_theme: Theme = None, scale: float | None = None, player_id: Any = None
    ) -> str:
        """Draws the table, or a grid of tables for a batch.

        Args:
            color_theme: `light`, the default, or `dark`.
            scale: A factor for the picture's size.
            player_id: Show only what this player may see; for a batch, one or one for each table.

        Returns:
            The text of an SVG file.
        """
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
        """Writes the picture of `to_svg`, with the same keywords, to `filename`."""
        picture = self.to_svg(color_theme=color_theme, scale=scale, player_id=player_id)
        write_atomically(home_path(filename), picture.encode())

    def to_text(self, *, player_id: Any = None) -> str:
        """Writes the table in a few lines of mpsz notation, with `player_id` as for `to_svg`."""
        tiles = self._rules.flow.tiles
        return "\n\n".join(text.write(tiles, scene) for scene, _ in self._scenes(player_id))

    def _scenes(self, player_id: Any) -> list[svg.Seen]:
        """Makes a scene of each table. `player_id` may be one for all, or one for each."""
        rules, batch = self._rules, np.shape(self.terminated)
        count = math.prod(batch)
        require(0 < count <= svg.MAX_TABLES, f"can draw 1 to {svg.MAX_TABLES} tables, not {count}")
        require(np.shape(player_id) in ((), batch), "give one player_id, or one for each table")
        tables, players, scenes = jax.device_get(self._table), np.broadcast_to(player_id, batch), []
        for index in np.ndindex(batch):
            table = jax.tree.map(lambda x, index=index: np.asarray(x)[index], tables)
            seat = None
            if player_id is not None:
                player = int(checks.player(players[index], table.num_seats))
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
    """Writes an SVG file that shows states one after another, in a loop.

    Args:
        states: States of one env, each a single table or a batch of one size.
        filename: The file to write.
        color_theme: `light`, the default, or `dark`.
        scale: A factor for the picture's size.
        frame_duration_seconds: How long each state shows; by default 0.5.
        player_id: Show only what this player may see.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> after = env.step(state, state.legal_action_mask.argmax())
        >>> mjenv.save_svg_animation([state, after], "game.svg")
    """
    seconds = 0.5 if frame_duration_seconds is None else frame_duration_seconds
    require(0 < seconds < math.inf, f"frame_duration_seconds must be above 0, not {seconds}")
    kinds = {(state._rules, np.shape(state.terminated)) for state in states}
    require(len(kinds) == 1, "an animation needs a list of states of one env and one batch size")
    layout = svg.themed(states[0]._rules.flow, color_theme)
    frames = [state._scenes(player_id) for state in states]
    picture = svg.draw(layout, frames, 1 if scale is None else scale, seconds)
    write_atomically(home_path(filename), picture.encode())
