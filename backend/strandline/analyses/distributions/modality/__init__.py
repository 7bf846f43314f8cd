"""The `modality` analysis."""
