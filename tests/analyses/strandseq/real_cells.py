"""Public cells as arrays, to plant things in, and the files that take them back to the product."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pysam

import strandline
from tests.support import real_data


def track():
    return real_data("strandseq", "tracks", "HGSVC.100000.txt.gz")


# By PloidyAssignR, K562 has the same copies all along these.
EVEN_CHROMOSOMES = {"chr14": 2, "chrX": 2, "chr4": 3, "chr8": 3, "chr11": 3, "chr15": 3, "chr19": 3}


@cache
def k562():
    """The bins, with the track's `masked`; and the Watson and Crick reads, shape (2, cells, bins)."""
    wide = pd.read_csv(real_data("strandseq", "k562", "counts_100kb.wide.tsv.gz"), sep="\t").query("chrom != 'chrY'")
    bins = wide[["chrom", "start", "end"]].reset_index(drop=True)
    classes = pd.read_csv(track(), sep="\t", keep_default_na=False)[["chrom", "start", "class"]]
    bins["masked"] = bins.merge(classes, how="left")["class"] != "good"
    return bins, np.array([wide.filter(regex=f":{strand}$").to_numpy().T for strand in "wc"])


@cache
def k562_result():
    return strandline.strandseq(real_data("strandseq", "k562", "counts_100kb.wide.tsv.gz"), track(), threads=1)


@cache
def plain_templates(cell, chrom):
    """The Watson templates of a K562 cell's even chromosome; None unless they are the same in each eighth of it."""
    bins, reads = k562()
    parts = np.array_split(reads[:, cell, ((bins.chrom == chrom) & ~bins.masked).to_numpy()], 8, axis=1)
    w, c = np.array([part.sum(axis=1) for part in parts]).T
    templates = EVEN_CHROMOSOMES[chrom] * w / np.maximum(w + c, 1)
    nearest = round(templates.mean())
    return nearest if np.abs(templates - nearest).max() < 0.5 and abs(templates.mean() - nearest) < 0.25 else None


def change_one_copy(reads, pooled, cell, on, copies, watson, gained, random):
    """Add or remove one of a cell's `copies`, of which `watson` are Watson, in the bins `on`."""
    if gained:
        # A copy's worth of the other cells' reads.
        others = pooled - reads[:, cell].sum(axis=0)
        extra = random.binomial(others[on], reads[:, cell].sum() / others.sum() / copies)
        on_watson = random.binomial(extra, random.choice([0.02, 0.98]))
        reads[:, cell, on] += [on_watson, extra - on_watson]
    else:
        strand = int(random.random() >= watson / copies)
        has = copies - watson if strand else watson
        reads[strand, cell, on] = random.binomial(reads[strand, cell, on], max(0.03, (has - 1) / has))


def strayed(reads, shares, random):
    """Move each cell's share of `reads`, shape (2, cells, bins), to the other strand."""
    moved = random.binomial(reads, shares[:, None])
    return reads - moved + moved[::-1]


def write_wide(path, bins, watson, crick):
    columns = {name: bins[name].to_numpy() for name in ("chrom", "start", "end")}
    for cell, both in enumerate(zip(watson, crick, strict=True)):
        columns |= {f"cell{cell}:{strand}": reads for strand, reads in zip("wc", both, strict=True)}
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none"))
    return path


def write_simulated(path, experiment):
    """The cells are called cell0, cell1, ..."""
    crick, watson = np.array([cell.reads.sum(axis=0) for cell in experiment]).swapaxes(0, 1)
    return write_wide(path, experiment.bins.frame(), watson, crick)


def write_uneven(path, experiment, kept, random):
    """The first cells keep a share of each homologue's reads: `kept` has the shape (cells, 2, chromosomes)."""
    reads = np.array([cell.reads for cell in experiment])
    reads[: len(kept)] = random.binomial(reads[: len(kept)], kept[:, :, None, experiment.bins.chromosome])
    crick, watson = reads.sum(axis=1).swapaxes(0, 1)
    return write_wide(path, experiment.bins.frame(), watson, crick)


@cache
def first_reads(path):
    """Positions, and whether each is Watson."""
    with pysam.AlignmentFile(str(path)) as reads:
        kept = [(read.reference_start, read.is_reverse) for read in reads if not read.flag & 0xF84 and read.mapq >= 10]
    position, watson = np.array(kept).T
    return position, watson.astype(bool)


def write_bed_reads(path, chrom, position, watson):
    same = [pa.repeat(value, len(position)) for value in (chrom, ".", 60)]
    table = pa.table([same[0], position, position + 50, *same[1:], np.where(watson, "-", "+")], names=list("abcdef"))
    pyarrow.csv.write_csv(
        table, path, pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    )
    return path
