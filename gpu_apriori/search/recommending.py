"""Matching baskets against rules, by walking the lattice."""

from typing import NamedTuple

import numpy as np

from gpu_apriori_kernels.jit import compiled, inlined

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import fixed_spans, over_spans
from .genrules import RuleArrays
from .lattice import Lattice
from .links import child
from .recounting import rank_rows

_NEVER = np.iinfo(np.int64).max
_BATCH_BASKETS = 4096


class Offers(NamedTuple):
    """What each antecedent suggests, best first, from `offsets[x]` on; and the best offer at or below each itemset.

    An offer is one number: its rule's place in the ranking, times 2^32, plus its item's rank.
    """

    offsets: Array
    offers: Array
    best_below: Array


def _list_offers(lattice: Lattice, rules: RuleArrays) -> Offers:
    owners, offers, sizes = [np.empty(0, np.int64)], [np.empty(0, np.int64)], lattice.sizes[rules.consequents]
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        places = np.flatnonzero(sizes == size)
        offers.append(
            (places[:, None] << 32 | rank_rows(lattice.item, lattice.parent, rules.consequents[places], size)).ravel()
        )
        owners.append(np.repeat(rules.antecedents[places], size))
    order = np.argsort(offer := np.concatenate(offers), kind="stable")
    owner, offer = np.concatenate(owners)[order], offer[order]
    firsts = np.sort(np.unique(owner << 32 | offer & 0xFFFFFFFF, return_index=True)[1])  # An item's best offer will do.
    firsts = firsts[np.argsort(owner[firsts], kind="stable")]
    best_below = np.full(len(lattice), _NEVER)
    np.minimum.at(best_below, owner[firsts], offer[firsts])
    for size in range(lattice.depth, 0, -1):
        level = lattice.level(size)
        np.minimum.at(best_below, lattice.parent[level], best_below[level].copy())
    return Offers(offsets_of(np.bincount(owner[firsts], minlength=len(lattice))), offer[firsts], best_below)


@inlined
def _consider(offer: int, best: Array) -> None:
    """Put an offer that beats the last of `best` in its place, over any worse offer of the same item."""
    place = len(best) - 1
    for other in range(len(best)):
        if np.int32(best[other]) == np.int32(offer):
            place = other
    if offer < best[place]:
        while place > 0 and best[place - 1] > offer:
            best[place] = best[place - 1]
            place -= 1
        best[place] = offer


@compiled
def _recommend(
    item: Array, children: Array, offers: Offers, offsets: Array, ranks: Array, held_by: Array, stack: Array, out: Array
) -> None:
    for basket in range(len(out)):
        best, items, height = out[basket], ranks[offsets[basket] : offsets[basket + 1]], 0
        for rank in items:
            if rank >= 0:
                held_by[rank], stack[height] = basket, rank + 1
                height += 1
        while height:
            height -= 1
            node = stack[height]
            if offers.best_below[node] >= best[-1]:
                continue
            for offer in offers.offers[offers.offsets[node] : offers.offsets[node + 1]]:
                if offer >= best[-1]:
                    break
                if held_by[np.uint32(offer)] != basket:
                    _consider(offer, best)
            if children[node + 1] - children[node] <= 8 * len(items):
                for longer in range(np.uint64(children[node]), np.uint64(children[node + 1])):
                    stack[height] = longer
                    height += (held_by[np.uint32(item[longer])] == basket) & (offers.best_below[longer] < best[-1])
            else:
                for rank in items:
                    stack[height] = child(item, children, node, rank) if rank > item[node] else 0
                    height += stack[height] > 0


def recommend(lattice: Lattice, rules: RuleArrays, offsets: Array, ranks: Array, k: int) -> tuple[Array, ...]:
    """For each suggestion: its basket, its place there, its item's rank and its rule. `rules` are best first."""
    offers, n_items = _list_offers(lattice, rules), len(lattice.labels)
    k = max(1, min(k, n_items))
    lattice.budget().require(
        120 * k * len(offsets), f"{k} suggestions for each basket", "Lower k, or pass fewer baskets."
    )
    out = np.full((len(offsets) - 1, k), _NEVER)

    def match(start: int, stop: int) -> None:
        bounds = offsets[start : stop + 1]
        stack = np.empty((lattice.depth + 1) * (int(np.diff(bounds).max()) + 1), np.int64)
        _recommend(lattice.item, lattice.children, offers, bounds, ranks, np.full(n_items, -1), stack, out[start:stop])

    over_spans(match, fixed_spans(0, len(out), _BATCH_BASKETS))
    baskets, places = np.nonzero(made := out < _NEVER)
    return baskets, places, out[made] & 0xFFFFFFFF, out[made] >> 32
