"""Alleles within and between populations, one locus at a time."""
