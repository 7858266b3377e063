"""The ledger of a typed position."""

from mjenv._util.validation import require
from mjenv.core.host_table import discards, melds_of
from mjenv.core.table import ABSENT, CLAIMS, HostTable
from mjenv.variants.riichi.ledger import ACCEPTED, DEPOSIT, DISCARDED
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
