"""Simple rules that others are compared with."""
