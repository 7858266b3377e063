"""What riichi keeps track of beside the tiles."""

import jax.numpy as jnp
from flax import struct
from jax import Array

from mjenv._arrays import i32
from mjenv.core import table as core
from mjenv.core.table import NOBODY, Table

DEPOSIT = 1000

# The stages of riichi: said, then its tile discarded, then its deposit paid.
UNDECLARED, DECLARED, DISCARDED, ACCEPTED = range(4)

_ABORTS = ("nine_terminals", "four_winds", "four_kongs", "all_riichi", "triple_ron")
ENDINGS = (*core.ENDINGS, "nagashi_mangan", *_ABORTS)
NAGASHI, NINE_TERMINALS, FOUR_WINDS, FOUR_KONGS, ALL_RIICHI, TRIPLE_RON = range(
    len(core.ENDINGS), len(ENDINGS)
)


@struct.dataclass
class Ledger:
    honba: Array  # int32[]
    deposits: Array  # int32[]: riichi sticks on the table
    dealer_stays: Array  # bool[]: set at the settlement

    leftovers: Array  # int32[seat]: points from deposits given out when the match ended

    stage: Array  # int32[seat]: of riichi
    is_double: Array  # bool[seat]: declared on the first turn
    has_ippatsu: Array  # bool[seat]
    missed_win: Array  # bool[seat]: furiten for letting a wait go by
    laid_in_riichi: Array  # int32[seat]: six bits for each of the hand's kongs, and for a North

    is_interrupted: Array  # bool[]: a call, kong or extraction has ended the first turn
    kongs: Array  # int32[]: completed by anyone
    indicators: Array  # int32[]: turned up; one more than `kongs` unless one is still owed
    liable: Array  # int32[seat]: who fed its last dragon or wind set, or NOBODY
    liable_for_kongs: Array  # int32[seat]: who fed its fourth kong, or NOBODY


def new_ledger(seats: int, previous: Ledger | None) -> Ledger:
    nobody, no = jnp.full(seats, NOBODY, jnp.int32), jnp.zeros(seats, bool)
    return Ledger(
        honba=previous.honba if previous else i32(0),
        deposits=previous.deposits if previous else i32(0),
        dealer_stays=jnp.bool_(False),
        leftovers=i32(no),
        stage=i32(no),
        is_double=no,
        has_ippatsu=no,
        missed_win=no,
        laid_in_riichi=i32(no),
        is_interrupted=jnp.bool_(False),
        kongs=i32(0),
        indicators=i32(1),
        liable=nobody,
        liable_for_kongs=nobody,
    )


def ledger_of(table: Table) -> Ledger:
    return table.ledger
