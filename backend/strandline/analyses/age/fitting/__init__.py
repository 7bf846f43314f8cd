"""The `age-reference` analysis."""
