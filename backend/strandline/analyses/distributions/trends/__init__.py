"""The `splicing-trends` analysis."""
