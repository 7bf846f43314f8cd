"""A whole-transcriptome study: eleven renamed copies of human chromosome 1, and STAR files of simulated cells."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.measure import DATA
from strandline.analyses.splicing.model.naming import joined
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.contract.inputs import Source

CHROMOSOME = DATA / "splicing" / "human_chr1" / "ensembl_GRCh37_chr1.gtf.gz"
COPIES = 11
NOISE_JUNCTIONS = 100_000


def write_annotation(path: Path) -> None:
    text = b"\n" + gzip.decompress(CHROMOSOME.read_bytes())
    with path.open("wb") as out:
        for copy in range(1, COPIES + 1):
            out.write(text.replace(b"\nchr1\t", b"\nchr%d\t" % copy).replace(b'_id "ENS', b'_id "E%02d' % copy)[1:])


def _introns(rng: np.random.Generator) -> pd.DataFrame:
    """Each transcript's introns. A quarter of the transcripts get a twin that skips one exon."""
    models = read_gene_models(Source.of(CHROMOSOME))
    exons = models.exons.sort_values(["transcript", "start"])
    exons["gene"] = models.transcripts["gene"].to_numpy()[exons["transcript"]]
    place, size = exons.groupby("transcript").cumcount(), exons.groupby("transcript")["start"].transform("size")
    copies = []
    for copy in range(COPIES):
        twinned, skipped = rng.random((2, len(models.transcripts)))[:, exons["transcript"]]
        twins = exons[(twinned < 0.25) & (size > 2) & (place != 1 + (skipped * (size - 2)).astype(int))]
        both = pd.concat(
            [exons.assign(transcript=2 * exons["transcript"]), twins.assign(transcript=2 * twins["transcript"] + 1)]
        )
        introns = both.assign(chrom=copy + 1, start=both["end"] + 1, end=both["start"].shift(-1, fill_value=0) - 1)
        introns = introns[(both["transcript"] == both["transcript"].shift(-1)).to_numpy()]
        copies.append(
            introns.assign(gene=introns["gene"] * COPIES + copy, transcript=introns["transcript"] * COPIES + copy)
        )
    return pd.concat(copies, ignore_index=True).query("start < end")


def write_cells(folder: Path, cells: int) -> None:
    """Log-normal expression with drop-out, Poisson reads and rare noise junctions: about 65,000 rows a cell."""
    rng = np.random.default_rng(1)
    introns = _introns(rng)
    noise = introns.sample(NOISE_JUNCTIONS, random_state=1)
    noise = noise.assign(end=noise["end"] + rng.integers(3, 3000, len(noise)))
    place = ["chrom", "start", "end", "strand"]
    rows = pd.concat([introns, noise]).groupby(place)
    junctions, numbers = rows.size().index.to_frame(index=False), rows.ngroup().to_numpy()
    transcript, _ = pd.factorize(introns["transcript"])
    gene = introns["gene"].groupby(transcript).first().to_numpy()
    uses = sparse.csr_array((np.ones(len(introns)), (numbers[: len(introns)], transcript)), (len(junctions), len(gene)))
    level = rng.lognormal(-0.15, 1.7, gene.max() + 1)
    # Each gene's transcript of most introns is its main one.
    main = pd.Series(np.bincount(transcript)).groupby(gene).idxmax()
    share = np.where(np.isin(np.arange(len(gene)), main), 1, rng.lognormal(-3.9, 1.5, len(gene)))
    chrom, start, end, strand = (junctions[name].to_numpy() for name in place)
    starts = joined(joined("chr", chrom), start, end, strand, strand, "1", separator="\t")
    folder.mkdir()
    for cell in range(cells):
        expressed = level * rng.lognormal(0, 1.2, len(level)) * (rng.random(len(level)) < 0.38)
        reads = rng.poisson(uses @ (expressed[gene] * share))
        reads[rng.integers(len(reads), size=2000)] += 1
        seen = np.flatnonzero(reads)
        multi = rng.binomial(reads[seen], 0.02)
        columns = [starts.take(seen), reads[seen] - multi, multi, rng.integers(8, 51, len(seen))]
        (folder / f"cell{cell:04}.SJ.out.tab").write_bytes(
            ("\n".join(joined(*columns, separator="\t").to_pylist()) + "\n").encode()
        )
