"""What the columns of the co-segregation tables mean."""

LINK_COLUMNS: dict[str, str | tuple[str, str]] = {
    "unit_a": ("Piece A", "A chromosome's majority state (chr1), its start (chr1p) or end (chr1q), a block, a region "
               "or an extra copy. .H1 and .H2 name the haplotype."),
    "unit_b": ("Piece B", "A piece of another chromosome."),
    "cells": "Cells in which both are known.",
    "agreements": "Cells in which both have the same state. Empty for blocks, and for one strand against two.",
    "p": ("P", "Exact binomial against one half for two single strands; otherwise a t test of r."),
    "q": ("Q", "The false discovery rate (Benjamini-Hochberg) over the sample's pairs."),
    "r": ("Correlation", "Of the Watson shares. Near ±1 for linked haplotypes, and ±0.5 for linked unphased pieces."),
    "fisher_p": ("Fisher's P", "Fisher's exact test for two single strands, as TranslocatoR reports it."),
    "linked": "q is within the limit or, for blocks, r passes the 5% family-wise threshold from shuffled cells.",
    "orientation": "For a linked pair: same, or inverted if they inherit opposite strands.",
    "acrocentric": "A block holds part of an acrocentric short arm. The reference misplaces sequence among those, "
                   "so a link is no sign of a translocation.",
    "sample": "The sample.",
    "chrom_a": ("Chromosome A", "Empty for an extra copy of unknown origin."),
    "chrom_b": ("Chromosome B", "Likewise."),
}  # fmt: skip

UNIT_COLUMNS: dict[str, str | tuple[str, str]] = {
    "sample": "The sample.",
    "unit": ("Piece", "Its name."),
    "chrom": ("Chromosome", "Empty for an extra copy of unknown origin."),
    "kind": "start, majority, end, block, region or extra copy.",
    "cells": "Cells in which its state is known.",
    "watson_share": "Its mean share of Watson templates; near one half unless something is wrong.",
    "group": "Pieces with the same number are joined by links: they lie on one physical chromosome, or on "
    "derivatives that share a piece.",
    "watson": "The Watson share in each of the sample's cells.",
}
