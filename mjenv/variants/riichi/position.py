"""The ledger of a typed position."""

from mjenv._util.validation import require
from mjenv.core.host_table import discards, melds_of
from mjenv.core.table import ABSENT, CLAIMS, HostTable
from mjenv.hand.readings import WINDS
from mjenv.variants.riichi.ledger import ACCEPTED, DEPOSIT, DISCARDED
from mjenv.variants.riichi.options import RiichiOptions
from mjenv.variants.riichi.play import MAX_KONGS


def fill_ledger(table: HostTable) -> None:
    """A concealed kong or an extraction has no known time, so it is taken to have come first."""
    ledger, thrown = table.ledger, discards(table)
    melds = [meld for seat in range(table.num_seats) for meld in melds_of(table, seat, thrown)]
    kongs = sum(len(meld.tiles) == 4 for meld in melds)
    require(kongs <= MAX_KONGS, f"a hand has at most {MAX_KONGS} kongs, not {kongs}")
    ledger.kongs[...], ledger.indicators[...] = kongs, kongs + 1
    has_extracted = table.extracted is not ABSENT and table.extracted.any()
    began_broken = has_extracted or any(meld.claimed is None for meld in melds)
    ledger.is_interrupted[...] = has_extracted or bool(melds)
    for place, discard in enumerate(thrown):
        if not discard.is_marked:
            continue
        seat, earlier, later = discard.seat, thrown[:place], thrown[place + 1 :]
        is_paid = bool(later) or table.phase != CLAIMS
        ledger.stage[seat] = ACCEPTED if is_paid else DISCARDED
        ledger.deposits[...] += is_paid
        table.match.scores[seat] -= DEPOSIT * is_paid
        is_first = all(x.seat != seat and x.claimant is None for x in earlier)
        ledger.is_double[seat] = is_first and not began_broken
        is_unbroken = all(x.claimant is None for x in (discard, *later))
        ledger.has_ippatsu[seat] = is_unbroken and all(x.seat != seat for x in later)


def refuse_aborted(options: RiichiOptions, table: HostTable) -> None:
    """Refuses a position that lies after an abortive draw. A tile on offer can still be won on."""
    ledger, thrown = table.ledger, discards(table)
    passed = thrown[: len(thrown) - (table.phase == CLAIMS)]
    first_lap = passed[: table.num_seats]
    is_one_wind = len(first_lap) == table.num_seats and any(
        all(x.tile == wind and x.claimant is None for x in first_lap) for wind in WINDS
    )
    # The fourth kong's own replacement and discard are still played.
    has_kong = table.melds.kongs.any(-1)
    is_past_kongs = ledger.kongs == MAX_KONGS and has_kong.sum() > 1 and not has_kong[table.turn]
    aborts = {
        "everyone is in riichi": options.abort_all_riichi and (ledger.stage == ACCEPTED).all(),
        "the first discards are all one wind": options.abort_four_winds
        and is_one_wind
        and not table.melds.concealed_kongs.any(),
        "four kongs were made by several players": options.abort_four_kongs and is_past_kongs,
    }
    for cause, has_happened in aborts.items():
        require(not has_happened, f"{cause}, which would have ended the hand in a draw")
