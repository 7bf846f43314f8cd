"""Phase and blocks along whole chromosomes, where no table of haplotype frequencies could be fitted."""
