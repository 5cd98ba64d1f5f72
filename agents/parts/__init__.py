"""Data structures and exact shortcuts that make algorithms fast."""
