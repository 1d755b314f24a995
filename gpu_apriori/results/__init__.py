"""Itemsets and Rules, as users handle them."""
