"""What follows mining: condensing, constraints, pruning, recommending, and the mlxtend drop-in."""

import warnings
from functools import partial

import pandas as pd

import gpu_apriori as ga

from .measure import seconds, table_head, table_row
from .workloads import as_matrix, fimi, public


def condensing():
    table_head("workload", "mining, to a frame", "closed", "maximal", "generators")
    for workload in (fimi("chess", 0.55), fimi("mushroom", 0.06), fimi("retail", 0.00015), fimi("T10I4D100K", 0.00015)):
        mine = partial(ga.apriori, workload.load(), workload.support)
        times = [seconds(lambda mine=mine: mine().to_pandas())]
        times += [
            seconds(getattr(ga.Itemsets, kind), lambda mine=mine: [mine()])
            for kind in ("closed", "maximal", "generators")
        ]
        table_row(workload.title, *(f"{each:.3f}" for each in times))


def constraints(groceries):
    table_head("rules that lead to one item", "everything, then filter", "mine_rules(consequent=)")
    quest = ga.datasets.quest(200_000, 30, 8, seed=3)
    for name, data, support, item in (
        ("Groceries 0.03%, whole milk", groceries, 0.0003, "whole milk"),
        ("Groceries 0.03%, beef", groceries, 0.0003, "beef"),
        ("Quest T30I8 200k 0.3%, its commonest item", quest, 0.003, next(iter(quest.describe().commonest))),
    ):
        slow = seconds(
            lambda d, s, i: ga.apriori(d, s).rules().filter(consequent=i).to_pandas(), lambda a=(data, support, item): a
        )
        fast = seconds(lambda d, s, i: ga.mine_rules(d, s, consequent=i).to_pandas(), lambda a=(data, support, item): a)
        table_row(name, f"{slow:.3f}", f"{fast:.3f}")


def pruning():
    table_head("step", "100k", "1M")
    rules = ga.apriori(ga.datasets.quest(100_000, 20, 6, seed=3), 0.002).rules(0.5)
    assert len(rules) >= 10**6
    for name in ("non_redundant", "significant"):
        times = [seconds(getattr(rules[:length], name)) for length in (10**5, 10**6)]
        table_row(f"{name}(), by rules", *(f"{each:.2f}" for each in times))
    rules = ga.apriori(ga.datasets.quest(100_000, seed=3), 0.001).rules(0.3)
    times = [seconds(partial(rules.recommend, ga.datasets.quest(length, seed=3))) for length in (10**5, 10**6)]
    table_row(f"recommend() from {len(rules):,} rules, by baskets", *(f"{each:.2f}" for each in times))


def drop_in(groceries):
    from mlxtend import frequent_patterns

    from gpu_apriori import mlxtend

    def to_rules(library, miner, frame, support):
        return library.association_rules(getattr(library, miner)(frame, support, use_colnames=True), min_threshold=0.5)

    table_head("one-hot frame to rules frame", "rules", "drop-in", "mlxtend at its best", "lead")
    for name, data, support in (
        ("Groceries 1%", groceries, 0.01),
        ("Groceries 0.1%", groceries, 0.001),
        ("chess 83%", fimi("chess", 0).load(), 0.83),
        ("Quest T10I4 100k 0.3%", ga.datasets.quest(100_000, seed=3), 0.003),
    ):
        frame = pd.DataFrame(as_matrix(data).toarray(), columns=list(map(str, data.items)))
        ours = seconds(partial(to_rules, mlxtend, "apriori", frame, support))
        miners = (
            ["fpgrowth", "apriori"] if support >= 0.01 else ["fpgrowth"]
        )  # Its apriori needs many GB on the others.
        theirs = min(seconds(partial(to_rules, frequent_patterns, miner, frame, support)) for miner in miners)
        found = len(to_rules(mlxtend, "apriori", frame, support))
        table_row(name, f"{found:,}", f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.0f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    baskets = ga.read_transactions(public("real", "groceries.csv"))
    condensing()
    constraints(baskets)
    pruning()
    drop_in(baskets)
