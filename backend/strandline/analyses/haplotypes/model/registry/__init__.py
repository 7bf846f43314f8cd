"""What a registry does with known haplotype frequencies: likely genotypes, matches and coverage."""
