"""A small game of six patterns, added from outside the package."""

from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
from jax import Array

import mjenv
from mjenv import kit

FAN = {
    "self_draw": 1,
    "dragon_pung": 1,
    "all_chows": 1,
    "all_pungs": 3,
    "half_flush": 3,
    "full_flush": 7,
}


@dataclass(frozen=True, kw_only=True)
class Teahouse(kit.FixedDealRules):
    id = "teahouse"
    version = "v2"
    patterns = kit.Patterns(tuple(FAN), most={"dragon_pung": 3})

    min_fan: int = 1  # every field is a keyword of `mjenv.make`

    @cached_property
    def flow(self) -> kit.Flow:
        shapes = kit.Shapes(thirteen_orphans=False)
        return kit.Flow(seats=4, tiles=kit.STANDARD, shapes=shapes, reserve=14)

    @property
    def reward_scale(self) -> int:
        return 64

    def score(self, win: kit.Win) -> tuple[kit.Value, Array]:
        def judge(reading: kit.Reading) -> tuple[Array, tuple[kit.Value, Array]]:
            found = {
                "self_draw": win.hand.self_draw,
                "dragon_pung": reading.pungs.count(kit.DRAGONS),
                "all_chows": reading.all_chows,
                "all_pungs": reading.all_pungs,
                "half_flush": reading.half_flush,
                "full_flush": reading.full_flush,
            }
            fan = jnp.int32(sum(FAN[name] * count for name, count in found.items()))
            value = kit.Value(1 << fan, self.patterns.pack(found), jnp.float32(fan), jnp.int32(0))
            return fan, (value, reading.is_complete & (fan >= self.min_fan))

        return kit.best_reading(self.flow.shapes, win.hand, judge)

    def settle(self, table: kit.Table, values: kit.Value) -> kit.Table:
        """The discarder pays double, and after a self-draw everyone does."""
        pays_double = (table.ending == kit.SELF_DRAW) | (table.seats == table.turn)
        owed = values.points.sum() * (1 + pays_double) * ~table.winners
        return kit.with_scores(table, table.match.scores + table.winners * owed.sum() - owed)

    def keeps_deal(self, table: kit.Table) -> Array:
        return table.winners[table.match.dealer] | ~table.winners.any()


mjenv.register(Teahouse(), three_fan=Teahouse(min_fan=3))
