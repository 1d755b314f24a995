"""Writes baskets.csv: 2,000 generated shopping baskets. No real shop or shopper is behind them."""

from pathlib import Path

import numpy as np

MEALS = {
    0.22: ["bread", "butter", "jam", "milk"],
    0.16: ["pasta", "tomatoes", "parmesan", "basil"],
    0.12: ["tortillas", "beans", "salsa", "avocado"],
    0.11: ["flour", "eggs", "sugar", "butter"],
    0.10: ["beer", "crisps", "salsa"],
    0.09: ["rice", "chicken", "curry paste", "coconut milk"],
    0.08: ["cereal", "milk", "bananas"],
}
STAPLES = ["milk", "bread", "apples", "bananas", "eggs", "yogurt", "onions", "cheese", "soap", "orange juice"]

random = np.random.default_rng(0)
lines = []
while len(lines) < 2000:
    basket = {
        item for chance, meal in MEALS.items() if random.random() < chance for item in meal if random.random() < 0.8
    }
    basket |= {item for place, item in enumerate(STAPLES) if random.random() < 0.5 / (place + 2)}
    if random.random() < 0.5:  # Few shoppers buy both, which gives negative rules something to find.
        basket |= {"coffee", "tea"} if random.random() < 0.02 else {"coffee" if random.random() < 0.6 else "tea"}
    if basket:
        lines.append(",".join(random.permutation(sorted(basket))))
Path(__file__).with_name("baskets.csv").write_text("\n".join(lines) + "\n")
