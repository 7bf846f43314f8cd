"""A whole-transcriptome study: eleven renamed copies of human chromosome 1, and STAR files of simulated cells."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse

from benchmarks.measure import DATA
from strandline.analyses.splicing.model.naming import joined
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.inputs import Source

CHROMOSOME = DATA / "splicing" / "human_chr1" / "ensembl_GRCh37_chr1.gtf.gz"
COPIES = 11
NOISE_JUNCTIONS = 100_000
DROPLET_MOLECULES = 1000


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


def _transcriptome(rng: np.random.Generator) -> tuple[pa.Array, sparse.csr_array, IntArray, FloatArray, FloatArray]:
    """The start of each junction's line, its transcripts, and their genes, the genes' levels and their shares."""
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
    return starts, uses, gene, level, share


def write_cells(folder: Path, cells: int) -> None:
    """Log-normal expression with drop-out, Poisson reads and rare noise junctions: about 65,000 rows a cell."""
    rng = np.random.default_rng(1)
    starts, uses, gene, level, share = _transcriptome(rng)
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


def write_droplets(folder: Path, cells: int) -> Path:
    """A STARsolo matrix with about 1,000 spliced molecules a cell. Returns its sheet."""
    rng = np.random.default_rng(1)
    starts, uses, gene, level, share = _transcriptome(rng)
    rate = uses @ (level[gene] ** 1.3 * share)
    molecules = np.repeat(np.arange(len(rate), dtype=np.int32), rng.poisson(rate * 20e6 / rate.sum()))
    folder.mkdir()
    (folder / "features.tsv").write_text("\n".join(joined(starts, "\t0\t0\t40").to_pylist()) + "\n")
    names = [f"cell{number}" for number in range(cells)]
    (folder / "barcodes.tsv").write_text("\n".join(names) + "\n")
    options, entries = pyarrow.csv.WriteOptions(include_header=False, delimiter=" "), 0
    with (folder / "matrix.mtx").open("wb") as out:
        out.write(b"%%MatrixMarket matrix coordinate integer general\n" + b" " * 40 + b"\n")
        for first in range(0, cells, 1000):
            cell = np.repeat(np.arange(first, first + 1000), DROPLET_MOLECULES)
            keys, counts = np.unique(cell << 32 | rng.choice(molecules, len(cell)), return_counts=True)
            pyarrow.csv.write_csv(
                pa.table([(keys & 0xFFFFFFFF) + 1, (keys >> 32) + 1, counts], list("jcn")), out, options
            )
            entries += len(keys)
        out.seek(len("%%MatrixMarket matrix coordinate integer general\n"))
        out.write(f"{len(rate)} {cells} {entries}".encode())
    donor = np.arange(cells) % 8
    sheet = pd.DataFrame({"barcode": names, "donor": donor, "group": np.where(donor < 4, "a", "b")})
    sheet.to_csv(path := folder.with_suffix(".csv"), index=False)
    return path
