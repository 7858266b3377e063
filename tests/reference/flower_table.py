"""A table at which the eight flowers are optional, and their replacements are not a kong's."""

from .options import Rules
from .table import Table, Win
from .tiles import FLOWERS, KINDS


class FlowerTable(Table):
    TILES = KINDS * 4 + FLOWERS
    REPLACES_FLOWERS_FROM_BACK: bool

    def __init__(self, first_dealer: int, rules: Rules):
        super().__init__(first_dealer, rules)
        if not rules.flowers:
            self.TILES = KINDS * 4

    # What each game must supply.

    def _replace_dealt_flowers(self):
        """Bring every hand to its full size, yielding any decision on the way."""
        raise NotImplementedError

    # Flowers.

    def _after_deal(self):
        yield from self._replace_dealt_flowers()
        # The opening draws were not all the dealer's, whose newest tile is the winning one.
        east = self.players[self.dealer]
        self.drawn, self.flower_replacement = east.tiles[-1], bool(east.bonus)

    def _after_draw(self, player: int):
        while self.drawn in FLOWERS:
            yield from self._lay_out_flowers(player)
            if self.live == 0:
                self.events["last_tile_is_flower"] += 1
                self._end_hand(None)
            self._replace_flower(player)

    def _lay_out_flowers(self, player: int):
        own = self.players[player]
        if flowers := [tile for tile in own.tiles if tile in FLOWERS]:
            own.bonus += flowers
            own.tiles = [tile for tile in own.tiles if tile not in FLOWERS]
            yield from self._after_flowers(player)

    def _after_flowers(self, player: int):
        """Yield the decisions that come between laying flowers out and replacing them."""
        yield from ()

    def _replace_flower(self, player: int) -> None:
        self._draw(player, replacement=self.REPLACES_FLOWERS_FROM_BACK)
        self.replacement, self.flower_replacement = False, True

    def _draw(self, player: int, replacement: bool = False) -> None:
        super()._draw(player, replacement)
        self.flower_replacement = False

    def _shortfall(self, player: int) -> int:
        """How many tiles a hand lacks in the opening, its flowers left aside."""
        held = sum(tile not in FLOWERS for tile in self.players[player].tiles)
        return (14 if player == self.dealer else 13) - held

    # Winning.

    def _flags(self, player: int, self_draw: bool) -> set[str]:
        flags = super()._flags(player, self_draw)
        return flags | {"flower_replacement"} if self_draw and self.flower_replacement else flags

    def _may_rob_concealed_kong(self, win: Win) -> bool:
        return win.is_thirteen_wonders
