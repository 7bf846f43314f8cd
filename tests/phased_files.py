"""VCF files of known phase, and the errors of a phased one. Chromosomes have the shape (people, 2, sites)."""

import gzip

import numpy as np


def write_unphased(path, chromosomes, positions=None, *, chromosome="1", missing=None):
    people, _, sites = chromosomes.shape
    calls = np.array(["0/0", "0/1", "1/1", "./."])[
        chromosomes.sum(axis=1) if missing is None else np.where(missing, 3, chromosomes.sum(axis=1))
    ]
    positions = 1_000 * np.arange(1, sites + 1) if positions is None else positions
    records = [
        (chromosome, at, f"v{at}", "A", "G", ".", "PASS", ".", "GT", *calls[:, site])
        for site, at in enumerate(positions)
    ]
    return write_records(path, people, records, [f"##contig=<ID={chromosome}>"])


def write_records(path, people, records, meta=()):
    columns = [
        "#CHROM",
        "POS",
        "ID",
        "REF",
        "ALT",
        "QUAL",
        "FILTER",
        "INFO",
        "FORMAT",
        *(f"P{n}" for n in range(people)),
    ]
    lines = ["##fileformat=VCFv4.3", '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', *meta]
    path.write_text("\n".join([*lines, *("\t".join(map(str, row)) for row in [columns, *records])]) + "\n")
    return path


def read_records(source):
    """Of a compressed VCF, or of a result's."""
    with gzip.open(source.file("phased.vcf.gz") if hasattr(source, "manifest") else source, "rt") as lines:
        return [line.rstrip("\n").split("\t") for line in lines if not line.startswith("#")]


def read_phased(source):
    """The chromosomes, with -1 for a missing allele, and the positions."""
    records = read_records(source)
    text = np.frombuffer("".join(call for record in records for call in record[9:]).encode(), np.uint8)
    alleles = text.reshape(len(records), -1, 3)[:, :, ::2].astype(np.int8) - ord("0")
    return np.maximum(alleles, -1).transpose(1, 2, 0), np.array([int(record[1]) for record in records])


def switches(called, truth):
    """The consecutive heterozygous sites whose relative phase is wrong, and how many there are in all."""
    known = called[:, 0] >= 0
    assert (called.sum(axis=1) == truth.sum(axis=1))[known].all()
    people, sites = np.nonzero((truth[:, 0] != truth[:, 1]) & known)
    same = called[people, 0, sites] == truth[people, 0, sites]
    wrong = (same[1:] != same[:-1])[people[1:] == people[:-1]]
    return wrong.sum(), len(wrong)
