"""Slow, obvious twins of the Strand-seq code."""

from collections import Counter

import numpy as np
import pysam
from scipy import stats


def independent_strands(w, c, expected, watson_copies, crick_copies, p, background):
    """ln P(w, c) as the model was first written: one negative binomial for each strand."""
    a = watson_copies * (1 - background) + crick_copies * background
    b = crick_copies * (1 - background) + watson_copies * background
    sizes = np.array([a, b] if a else [background] * 2) * expected / 2 * p / (1 - p)
    return stats.nbinom.logpmf(w, sizes[0], p) + stats.nbinom.logpmf(c, sizes[1], p)


def best_path_score(scores, ends, switch):
    """The highest total over all paths, by the textbook recursion over every pair of states."""
    best = ends + scores[0]
    for row in scores[1:]:
        best = np.max(best[:, None] - switch * (1 - np.eye(len(row))), axis=0) + row
    return (best + ends).max()


def count_with_pysam(path, bin_size, sites=()):
    """Reads by (chromosome, bin, is Watson), and bases of quality 13 by (chromosome, position, is Watson, base)."""
    reads, bases = Counter(), Counter()
    with pysam.AlignmentFile(str(path)) as alignments:
        for read in alignments:
            if read.flag & 0xF04 or read.mapping_quality < 10:
                continue
            watson = read.is_reverse != read.is_read2
            if not read.is_read2:
                reads[read.reference_name, read.reference_start // bin_size, watson] += 1
            for at, position in read.get_aligned_pairs(matches_only=True) if sites else ():
                if (read.reference_name, position) in sites and read.query_qualities[at] >= 13:
                    bases[read.reference_name, position, watson, read.query_sequence[at]] += 1
    return reads, bases


def power_by_sorting(alternative, null, level):
    """The Neyman-Pearson test's power, from the two probabilities of every outcome."""
    order = np.argsort(np.log(null.ravel() + 1e-300) - np.log(alternative.ravel() + 1e-300))
    return np.interp(level, np.cumsum([0, *null.ravel()[order]]), np.cumsum([0, *alternative.ravel()[order]]))


def switch_errors(phased_vcf, haplotypes, chromosomes):
    """Switch errors, pairs of neighbouring phased SNVs, and the phased share, against the simulator's haplotypes."""
    errors = pairs = phased = 0
    previous = {}
    with pysam.VariantFile(str(phased_vcf)) as records:
        for record, place, carrier in zip(records, haplotypes.places, haplotypes.carrier, strict=True):
            assert divmod(place, 1 << 34) == (chromosomes.index(record.chrom), record.start)
            if (call := record.samples[0]).phased:
                phased += 1
                agrees = call["GT"].index(1) == carrier
                pairs += record.chrom in previous
                errors += previous.get(record.chrom, agrees) != agrees
                previous[record.chrom] = agrees
    return errors, pairs, phased / len(haplotypes.places)


def mixture_support(log_ratios):
    """The best fraction of carriers on a fine grid, and its log-likelihood ratio."""
    edge = 0.5 / len(log_ratios)
    fractions = np.linspace(edge, 1 - edge, 20_001)
    support = np.logaddexp(np.log1p(-fractions)[:, None], np.log(fractions)[:, None] + log_ratios).sum(axis=1)
    return fractions[support.argmax()], support.max()
