"""The `modality-simulation` analysis."""
