"""Brute force, in sets and exact fractions. It shares nothing with the engine. Also, results in the same form."""

import gzip
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


def subsets(items, least=1, most=None):
    items = list(items)
    for size in range(least, 1 + min(len(items), len(items) if most is None else most)):
        yield from map(frozenset, combinations(items, size))


def count(baskets, itemset):
    return sum(itemset <= set(basket) for basket in baskets)


def itemsets(baskets, min_count, max_len=None):
    counts = Counter()
    for basket, copies in Counter(map(frozenset, baskets)).items():
        for itemset in subsets(basket, most=max_len):
            counts[itemset] += copies
    return {itemset: total for itemset, total in counts.items() if total >= min_count}


def rules(frequent, min_confidence, max_consequent_len=None):
    """{(antecedent, consequent): count}. Give `min_confidence` as text or a fraction."""
    return {
        (itemset - consequent, consequent): total
        for itemset, total in frequent.items()
        for consequent in subsets(itemset, most=min(len(itemset) - 1, max_consequent_len or len(itemset)))
        if Fraction(total, frequent[itemset - consequent]) >= Fraction(min_confidence)
    }


def random_baskets(seed, n, n_items=None):
    """Baskets with what makes a search go wrong: twins, implied items, an item in every basket, empty baskets."""
    draw = random.Random(seed)
    n_items = n_items or draw.randint(1, 9)
    chances = [draw.choice([0.05, 0.2, 0.4, 0.6, 0.9, 0.9, 1.0]) for _ in range(n_items)]
    implied = [(draw.randrange(n_items), draw.randrange(n_items)) for _ in range(draw.randint(0, 3))]
    baskets = []
    for _ in range(n):
        basket = {item for item, chance in enumerate(chances) if draw.random() < chance}
        basket |= {then for given, then in implied if given in basket}
        baskets.append(draw.sample([f"i{item}" for item in sorted(basket)], len(basket)))
    return baskets


def columns(frame):
    return {name: frame[name].tolist() for name in frame}


def found_itemsets(result):
    frame = result.to_pandas()
    found = dict(zip(map(frozenset, frame["itemset"].tolist()), frame["count"].tolist(), strict=True))
    assert len(found) == len(frame) == len(result)
    return found


def rule_keys(frame):
    sides = (map(frozenset, frame[side].tolist()) for side in ("antecedent", "consequent"))
    return list(zip(*sides, strict=True))


def found_rules(result):
    frame = result.to_pandas()
    found = dict(zip(rule_keys(frame), frame["count"].tolist(), strict=True))
    assert len(found) == len(frame) == len(result)
    return found


def arules_keys(frame):
    """`rule_keys` for a file from arules, which joins items with bars."""
    sides = ([frozenset(map(str.strip, cell.split("|"))) for cell in frame[side]] for side in frame.columns[:2])
    return list(zip(*sides, strict=True))


def baskets_of(transactions):
    offsets, codes, labels, _ = transactions.encoded
    return [sorted((labels[code] for code in codes[start:stop]), key=repr) for start, stop in pairwise(offsets)]


def meets(items, constraint):
    """Whether a set meets the keyword arguments of an `Items`."""
    require, allow = set(constraint.get("require", ())), constraint.get("allow")
    return (
        require <= items
        and (allow is None or items <= require | set(allow))
        and items.isdisjoint(constraint.get("exclude", ()))
        and constraint.get("min_len", 1) <= len(items) <= (constraint.get("max_len") or len(items))
    )


def best_subrule(baskets, antecedent, consequent):
    smaller = subsets(antecedent, most=len(antecedent) - 1)
    return max((Fraction(count(baskets, each | consequent), count(baskets, each)) for each in smaller), default=0)


def listed_itemsets(path):
    """The itemsets in another miner's output, whose lines are such as "1 5 (20)"."""
    with gzip.open(path, "rt") as lines:
        return {frozenset(map(int, items)): int(count[1:-1]) for *items, count in map(str.split, lines)}
