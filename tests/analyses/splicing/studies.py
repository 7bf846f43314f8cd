"""Made-up studies of cassette exons, as the files that users bring."""

import numpy as np
import pandas as pd

EXONS = [(101, 200), (401, 550), (801, 900)]


def write_genes(folder, count, transcripts=(EXONS, EXONS[::2])):
    """The genes G0, G1, ..., 1,000 bases apart."""
    lines = (
        f"c\tx\texon\t{1000 * gene + start}\t{1000 * gene + end}\t.\t+\t.\t"
        f'gene_id "G{gene}"; transcript_id "{gene}.{n}";\n'
        for gene in range(count)
        for n, exons in enumerate(transcripts)
        for start, end in exons
    )
    (folder / "genes.gtf").write_text("".join(lines))
    return folder / "genes.gtf"


def write_sheet(folder, names, **columns):
    pd.DataFrame({"sample": names, **columns}).to_csv(folder / "groups.csv", index=False)
    return folder / "groups.csv"


def write_cassettes(folder, rng, included, skipped, **columns):
    """From each isoform's reads, in shape (genes, samples). The exon's two junctions share only some of their reads."""
    genes, samples = included.shape
    shared = rng.binomial(included, 0.5)
    reads = np.stack([included, shared + rng.poisson(included / 2), skipped], axis=1).reshape(-1, samples)
    introns = (201, 400), (551, 800), (201, 800)
    ids = [f"c:{1000 * gene + start}-{1000 * gene + end}:+" for gene in range(genes) for start, end in introns]
    names = [f"s{number}" for number in range(samples)]
    pd.DataFrame(reads, pd.Index(ids, name="junction"), names).to_csv(folder / "reads.tsv", sep="\t")
    sheet = write_sheet(folder, names, **columns)
    return {"junctions": folder / "reads.tsv", "annotation": write_genes(folder, genes), "groups": sheet}


def scattered(rng, psi, rho):
    return rng.beta(psi * (1 / rho - 1), (1 - psi) * (1 / rho - 1))


def sequenced(rng, psi, depth=100):
    """Each isoform's reads, at depths that differ between genes and between samples."""
    reads = rng.poisson(depth * rng.lognormal(0, 0.7, (len(psi), 1)) * rng.lognormal(0, 0.7, psi.shape))
    included = rng.binomial(reads, psi)
    return included, reads - included


def write_retention(folder, rng, retention, depth=60, **columns):
    """A SAM file for each column of `retention`, which has shape (genes, samples). Each gene has one intron."""
    names, files = [f"s{number}" for number in range(retention.shape[1])], []
    for name, shares in zip(names, retention.T, strict=True):
        spliced, left, right = rng.poisson(depth * np.array([1 - shares, shares, shares]))
        lines = (
            f"*\t0\tc\t{1000 * gene + at}\t255\t{cigar}\t*\t0\t0\t*\t*\n" * reads[gene]
            for gene in range(len(shares))
            for at, cigar, reads in ((181, "20M200N20M", spliced), (181, "40M", left), (381, "40M", right))
        )
        files.append(folder / f"{name}.sam")
        files[-1].write_text("@SQ\tSN:c\tLN:9000000\n" + "".join(lines))
    annotation = write_genes(folder, len(retention), [EXONS[:2]])
    return {"junctions": files, "annotation": annotation, "groups": write_sheet(folder, names, **columns)}


def gene_numbers(rows):
    return rows.gene.str[1:].astype(int)
