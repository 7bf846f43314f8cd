"""A simulated stretch of a chromosome."""

from pathlib import Path

import numpy as np

from strandline.analyses.haplotypes.examples import snp_blocks, write_vcf
from strandline.contract.declaration import Example


def write_example(folder: Path) -> Example:
    """Thirty blocks of SNPs in 200 people, with recombination hotspots between them."""
    rng = np.random.default_rng(3)
    write_vcf(folder / "chromosome.vcf", rng, snp_blocks(rng, 200, tuple(rng.integers(5, 25, size=30))))
    return Example({"genotypes": [folder / "chromosome.vcf"]})
