"""Genotype files. Every reader gives `GenotypeCalls`: alleles still as they were written."""
