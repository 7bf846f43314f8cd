"""Sequences' names, positions on them, and intervals."""
