"""Cells with a known truth, as counts and as reads."""
