"""`haplotype-populations`: allele frequencies, Fst and a test of neutrality."""
