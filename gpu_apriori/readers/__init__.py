"""Files into Transactions."""
