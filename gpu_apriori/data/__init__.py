"""Transactions, and their encoding from data in memory."""
