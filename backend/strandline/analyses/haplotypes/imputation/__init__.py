"""`haplotype-imputation`: likely genotypes, matches and coverage, from known frequencies."""
