"""What a Singapore hand keeps track of beside the tiles."""

import jax.numpy as jnp
from flax import struct
from jax import Array

from mjenv._arrays import i32
from mjenv.core.table import NOBODY, Table


@struct.dataclass
class Ledger:
    blocked: Array  # uint32[seat, suit], a set: kinds thrown or let pass since its last discard
    kongs_in_a_row: Array  # int32[]: since the last discard
    has_paid_out: Array  # bool[]: a kong or another instant payout has occurred

    feeders: Array  # uint32[seat]: a bit for each seat that has become liable to this one
    last_feeder: Array  # int32[seat]: the latest of those, or NOBODY
    kong_feeder: Array  # int32[]: who fed a fresh kong whose replacement is in hand, or NOBODY


def new_ledger() -> Ledger:
    return Ledger(
        blocked=jnp.zeros((4, 4), jnp.uint32),
        kongs_in_a_row=i32(0),
        has_paid_out=jnp.bool_(False),
        feeders=jnp.zeros(4, jnp.uint32),
        last_feeder=jnp.full(4, NOBODY, jnp.int32),
        kong_feeder=i32(NOBODY),
    )


def ledger_of(table: Table) -> Ledger:
    return table.ledger
