"""mlxtend's functions, with its signatures, columns and frozensets, on this engine. See docs/mlxtend.md."""

from .encoder import TransactionEncoder
from .itemsets import apriori, fpgrowth, fpmax
from .rules import association_rules

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax"]
