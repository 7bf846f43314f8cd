"""One VCF for all samples, and the inversions and the composites for other genome browsers."""

from pathlib import Path

import numpy as np

from strandline.analyses.strandseq.display.files import has_folder, vcf_word, zip_folder
from strandline.analyses.strandseq.inversions.tracks import READS_FOLDER
from strandline.analyses.strandseq.model.inversion_genotypes import NO_CALL
from strandline.analyses.strandseq.reading.composite_counts import COUNTS
from strandline.formats.bed import write_bed
from strandline.formats.vcf import GT_FORMAT, vcf_header
from strandline.results.result import Result
from strandline.results.views import export

_HEADER = [
    '##ALT=<ID=INV,Description="Inversion">',
    '##FILTER=<ID=ReferenceFault,Description="Every homologue of every sample is inverted">',
    '##INFO=<ID=END,Number=1,Type=Integer,Description="Last base of the interval">',
    '##INFO=<ID=SVTYPE,Number=1,Type=String,Description="Type of structural variant">',
    '##INFO=<ID=IMPRECISE,Number=0,Type=Flag,Description="The ends are those given, or the outermost inverted reads">',
    GT_FORMAT,
    '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Phred-scaled chance that the genotype is wrong">',
    '##FORMAT=<ID=CC,Number=2,Type=Integer,Description="Watson and Crick reads in the composite of WW and CC cells">',
    '##FORMAT=<ID=WC,Number=2,Type=Integer,Description="Watson and Crick reads in the composite of phased WC cells">',
]


@export("inversions.vcf", "Genotypes (VCF)")
def inversions_vcf(result: Result, path: Path) -> None:
    """Every interval with each sample's genotype, its quality and its reads. One that is not confident is ./."""
    rows, samples, lengths = result.table("genotypes"), result.details["samples"], result.details["lengths"]
    quality = np.minimum(99, -10 * np.log10((1 - rows["probability"].fillna(0)).clip(lower=1e-10))).astype(int)
    counts = [rows[name].astype(str) for name in COUNTS]
    call = (rows["genotype"] + ":" + quality.astype(str)).where(rows["confident"], f"{NO_CALL}:.")
    fields = (call + ":" + counts[0] + "," + counts[1] + ":" + counts[2] + "," + counts[3]).to_numpy(object)
    faults = set(result.table("inversions").query("reference_fault")["interval"])
    intervals = rows.iloc[: len(rows) // len(samples)][["chrom", "start", "end", "interval"]].to_numpy()
    contigs = [(vcf_word(name), length) for name, length in lengths.items()] or map(vcf_word, rows["chrom"].unique())
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write(vcf_header(contigs, _HEADER, samples))
        for (chrom, start, end, name), calls in zip(intervals, fields.reshape(len(samples), -1).T, strict=True):
            filter_, info = "ReferenceFault" if name in faults else "PASS", f"IMPRECISE;SVTYPE=INV;END={max(1, end)}"
            fixed = [
                vcf_word(chrom),
                str(max(1, start)),
                vcf_word(name),
                "N",
                "<INV>",
                ".",
                filter_,
                info,
                "GT:GQ:CC:WC",
            ]
            out.write("\t".join([*fixed, *calls]) + "\n")


@export("inversions.bed", "Inversions (BED)")
def inversions_bed(result: Result, path: Path) -> None:
    """The intervals that some sample has inverted. The score is the frequency in thousandths."""
    rows = result.table("inversions")
    write_bed(
        path, rows[["chrom", "start", "end", "interval"]].assign(score=(1000 * rows["frequency"]).round().astype(int))
    )


@export("composites.zip", "Composite reads (BED)", when=has_folder(READS_FOLDER), ordinary=False)
def composites_zip(result: Result, path: Path) -> None:
    """Each sample's two composites, read by read."""
    zip_folder(result, READS_FOLDER, path)


EXPORTS = [inversions_vcf, inversions_bed, composites_zip]
