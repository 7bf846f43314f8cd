"""Haplotype frequencies and phase, on arrays."""
