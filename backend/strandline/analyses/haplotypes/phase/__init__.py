"""`haplotype-phase`: the phase of whole chromosomes, and their blocks."""
