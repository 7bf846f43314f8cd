"""Simulated cells on their way from stem cell to neuron, with the true Psi of every event.

Each gene has one event. A cell captures a few molecules of each gene and amplifies them into reads,
so thinly captured genes look all-or-nothing, as they do in real cells.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from strandline.contract.arrays import FloatArray
from strandline.contract.declaration import Example
from strandline.formats.fasta import write_fasta

GROUPS = ("Stem cell", "Progenitor", "Neuron")
_KINDS = {"SE": 0.5, "MXE": 0.1, "A5SS": 0.1, "A3SS": 0.12, "AFE": 0.1, "ALE": 0.08}
# The mean Psi of each group, and how tightly cells keep to it.
_COURSES = (
    ((0.12, 0.5, 0.9), 14), ((0.92, 0.6, 0.15), 14), ((0.5, 0.75, 0.97), 0.4), ((0.03, 0.05, 0.5), 0.4),
    ((0.5, 0.5, 0.5), 0.3), ((0.5, 0.5, 0.5), 40), ((0.97, 0.97, 0.97), 20), ((0.96, 0.96, 0.96), 20),
    ((0.03, 0.03, 0.03), 20), ((0.75, 0.75, 0.75), 12),
)  # fmt: skip

Span = tuple[int, int]


@dataclass(frozen=True)
class Gene:
    name: str
    chrom: str
    strand: str
    kind: str
    isoforms: tuple[list[Span], list[Span]]
    """The exons of the Psi = 0 form and of the Psi = 1 form, from left to right."""
    annotated: bool
    """Whether the annotation knows the second isoform."""

    def introns(self, isoform: int) -> list[Span]:
        return [(before[1] + 1, after[0] - 1) for before, after in pairwise(self.isoforms[isoform])]


def simulate_genes(rng: np.random.Generator, count: int) -> list[Gene]:
    genes, reached = [], {"chr1": 1000, "chr2": 1000}
    for number in range(count):
        kind, chrom = str(rng.choice(list(_KINDS), p=list(_KINDS.values()))), f"chr{1 + 2 * number // count}"
        annotated, strand = kind != "SE" or rng.random() > 0.2, str(rng.choice(["+", "-"]))
        lengths = np.column_stack([rng.integers(300, 1400, 6), rng.integers(105, 240, 6)])
        lengths[2, 1] = lengths[2, 1] if annotated else 3 * rng.integers(2, 20)
        edges = np.cumsum(lengths).reshape(-1, 2)
        span, start = int(edges[-1, 1]), reached[chrom]
        reached[chrom] += span + 500
        isoforms = _isoforms(kind, [(first + 1, last) for first, last in edges.tolist()], int(3 * rng.integers(1, 25)))
        first, second = (
            sorted((start + a, start + b) if strand == "+" else (start + span - b, start + span - a) for a, b in exons)
            for exons in isoforms
        )
        genes.append(Gene(f"SIM{number + 1}", chrom, strand, kind, (first, second), annotated))
    return genes


def _isoforms(kind: str, exons: list[Span], shift: int) -> tuple[list[Span], list[Span]]:
    """Both isoforms of six exons, 5′ to 3′."""

    def without(number: int) -> list[Span]:
        return exons[:number] + exons[number + 1 :]

    def with_third(start: int, end: int) -> list[Span]:
        return [*exons[:2], (exons[2][0] + start, exons[2][1] + end), *exons[3:]]

    return {
        "SE": (without(2), exons),
        "MXE": (without(2), without(3)),
        "A5SS": (exons, with_third(0, shift + 3)),
        "A3SS": (exons, with_third(-shift - 3, 0)),
        "AFE": (without(0), without(1)),
        "ALE": (without(5), without(4)),
    }[kind]


def write_study(folder: Path, *, genes: int, cells: int, seed: int, changes: bool = True) -> Example:
    """Junction files, annotation, genome and groups for `cells` per group, and truth.tsv with each cell's Psi."""
    rng = np.random.default_rng(seed)
    models = simulate_genes(rng, genes)
    courses = [_COURSES[number] for number in rng.integers(len(_COURSES), size=genes)]
    means = np.repeat([course if changes else course[1:2] * 3 for course, _ in courses], cells, axis=1)
    tightness = np.array([[tight] for _, tight in courses])
    psi = rng.beta(means * tightness, (1 - means) * tightness)
    names = [f"{group.split()[0].lower()}_{number + 1:02}" for group in GROUPS for number in range(cells)]

    files = _write_junctions(folder / "junctions", models, psi, names, rng)
    (folder / "genes.gtf").write_text("".join(_gtf_lines(gene) for gene in models), encoding="utf-8")
    write_fasta(folder / "genome.fa", _genome(models, rng))
    sheet = {"cell": names, "group": np.repeat(GROUPS, cells), "pseudotime": np.linspace(0, 1, len(names)).round(4)}
    pd.DataFrame(sheet).to_csv(folder / "groups.tsv", sep="\t", index=False)
    truth = pd.DataFrame(psi, pd.Index([gene.name for gene in models], name="gene"), names)
    truth.insert(0, "type", [gene.kind for gene in models])
    truth.to_csv(folder / "truth.tsv", sep="\t", float_format="%.4f")
    named = {"annotation": "genes.gtf", "genome": "genome.fa", "groups": "groups.tsv"}
    return Example({"junctions": files} | {name: [folder / file] for name, file in named.items()})


def write_example(folder: Path) -> Example:
    return write_study(folder, genes=160, cells=30, seed=7)


def _write_junctions(
    folder: Path, genes: list[Gene], psi: FloatArray, cells: list[str], rng: np.random.Generator
) -> list[Path]:
    expression = rng.lognormal(3.0, 1.1, (len(genes), 1)) * rng.lognormal(0, 0.4, len(cells))
    molecules = rng.poisson(expression * rng.gamma(3, 1 / 3, psi.shape)) * (rng.random(psi.shape) > 0.08)
    included = rng.binomial(molecules, psi)
    depths = rng.gamma(np.array([molecules - included, included]) * 4.0, 1.0)
    starts, reads = [], []
    for gene, depth in zip(genes, depths.transpose(1, 0, 2), strict=True):
        introns = gene.introns(0), gene.introns(1)
        for intron in sorted({*introns[0], *introns[1]}):
            known = int(gene.annotated or intron in introns[0])
            code = 1 if gene.strand == "+" else 2
            starts.append(f"{gene.chrom}\t{intron[0]}\t{intron[1]}\t{code}\t{code}\t{known}")
            reads.append(rng.poisson(sum(depth[n] for n in (0, 1) if intron in introns[n])))
    folder.mkdir()
    files = [folder / f"{cell}.SJ.out.tab" for cell in cells]
    for path, counts in zip(files, np.transpose(reads).tolist(), strict=True):
        lines = (f"{start}\t{n}\t0\t{min(50, 18 + n)}\n" for start, n in zip(starts, counts, strict=True) if n)
        path.write_text("".join(lines), encoding="utf-8")
    return files


def _gtf_lines(gene: Gene) -> str:
    about = f'gene_id "{gene.name.replace("SIM", "G")}"; gene_name "{gene.name}";'
    return "".join(
        f"{gene.chrom}\tsimulation\texon\t{start}\t{end}\t.\t{gene.strand}\t.\t"
        f'{about} transcript_id "{gene.name}-{n}";\n'
        for n, exons in enumerate(gene.isoforms[: 1 + gene.annotated], 1)
        for start, end in exons
    )


def _genome(genes: list[Gene], rng: np.random.Generator) -> dict[str, bytes]:
    ends = {gene.chrom: max(exons[-1][1] for exons in gene.isoforms) + 1000 for gene in genes}
    bases = {chrom: bytearray(rng.choice(np.frombuffer(b"ACGT", np.uint8), end)) for chrom, end in ends.items()}
    for gene in genes:
        for left, right in gene.introns(0) + gene.introns(1):
            sequence = bases[gene.chrom]
            sequence[left - 1 : left + 1], sequence[right - 2 : right] = (
                (b"GT", b"AG") if gene.strand == "+" else (b"CT", b"AC")
            )
    return {chrom: bytes(sequence) for chrom, sequence in bases.items()}
