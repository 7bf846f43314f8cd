"""The `age` analysis."""
