"""Ranking the rows of one table."""
