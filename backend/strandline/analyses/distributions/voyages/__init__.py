"""The `voyages` analysis."""
