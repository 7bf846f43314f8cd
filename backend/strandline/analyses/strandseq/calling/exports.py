"""Files for other tools: VCF, BED, and tables in MosaiCatcher's exact layout."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.haplotags import FOLDER
from strandline.analyses.strandseq.calling.tables.counts import count_lines
from strandline.analyses.strandseq.display.files import has_folder, vcf_word, zip_folder
from strandline.analyses.strandseq.model.events import (
    DAMAGED_LIBRARY,
    DEPTH_ONLY,
    NO_CARRIER,
    SINGLE_CELL_INVERSION,
)
from strandline.formats.bed import write_bed
from strandline.formats.vcf import GT_FORMAT, vcf_header
from strandline.results.result import Result
from strandline.results.tsv import frame_as_tsv
from strandline.results.views import export

_ALLELES = {"del": "DEL", "dup": "DUP", "inv": "INV", "idup": "DUP:INV", "gain": "DUP", "amp": "DUP", "deldup": "CNV"}
_EVENT_HEADER = [
    '##ALT=<ID=DEL,Description="Deletion">',
    '##ALT=<ID=DUP,Description="Duplication, or extra copies elsewhere">',
    '##ALT=<ID=INV,Description="Inversion">',
    '##ALT=<ID=CNV,Description="A loss and a gain that leave the normal number of copies">',
    '##ALT=<ID=DUP:INV,Description="Inverted duplication">',
    f'##FILTER=<ID={DEPTH_ONLY},Description="Mapping bias would look the same">',
    f'##FILTER=<ID={SINGLE_CELL_INVERSION},Description="Two sister-chromatid exchanges would look the same">',
    f'##FILTER=<ID={NO_CARRIER},Description="No single cell is a convincing carrier">',
    f'##FILTER=<ID={DAMAGED_LIBRARY},Description="Its carriers are mostly damaged libraries">',
    '##INFO=<ID=END,Number=1,Type=Integer,Description="Last base of the variant">',
    '##INFO=<ID=SVTYPE,Number=1,Type=String,Description="Type of structural variant">',
    '##INFO=<ID=SVLEN,Number=.,Type=Integer,Description="Length; negative for a deletion">',
    '##INFO=<ID=IMPRECISE,Number=0,Type=Flag,Description="The ends are those of bins">',
    '##INFO=<ID=CIPOS,Number=2,Type=Integer,Description="95% interval around POS">',
    '##INFO=<ID=CIEND,Number=2,Type=Integer,Description="95% interval around END">',
    '##INFO=<ID=STATUS,Number=1,Type=String,Description="Status, as in the table of events">',
    '##INFO=<ID=CF,Number=1,Type=Float,Description="Fraction of the sample\'s cells that carry it">',
    '##INFO=<ID=LLR,Number=1,Type=Float,Description="Natural log of the likelihood ratio over all cells">',
    '##INFO=<ID=CANDIDATE,Number=0,Type=Flag,Description="Rare: confirm it by other means">',
    GT_FORMAT,
    '##FORMAT=<ID=CN,Number=1,Type=Integer,Description="Copy number">',
    '##FORMAT=<ID=PCAR,Number=1,Type=Float,Description="Probability that the cell is a carrier">',
]
_PHASE_HEADER = [
    GT_FORMAT,
    '##FORMAT=<ID=PS,Number=1,Type=Integer,Description="Phase set: one for each chromosome">',
    '##FORMAT=<ID=PQ,Number=1,Type=Integer,Description="Phred-scaled chance that the phase is wrong">',
]


def _analysed(result: Result) -> bool:
    return "events" in result.tables


def _contigs(result: Result) -> list[tuple[str, int]]:
    return [(vcf_word(name), length) for name, length in result.details["chromosomes"]]


@export("events.vcf", "Events (VCF)", when=_analysed)
def events_vcf(result: Result, path: Path) -> None:
    """Each event with a genotype, a copy number and a carrier probability for every cell."""
    cells = result.table("cells", ["sample", "cell", "pass"]).query("`pass`")
    names = cells["cell"] if cells["cell"].is_unique else cells["sample"] + ":" + cells["cell"]
    order = {name: at for at, (name, _) in enumerate(result.details["chromosomes"])}
    records = sorted(_event_records(result, cells), key=lambda record: (order[record[0]], record[1]))
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write(vcf_header(_contigs(result), _EVENT_HEADER, list(names)))
        out.writelines(line for *_, line in records)


def _event_records(result: Result, cells: pd.DataFrame) -> Iterator[tuple[str, int, str]]:
    calls, events = result.table("sv_calls"), result.table("events")
    usual = events.set_index("event").loc[calls["event"]].set_axis(calls.index)
    if "dose" not in calls:
        # Earlier results give all carriers their event's copies.
        lost = usual.get("normal_copies", 1) - usual["copy_number"]
        calls = calls.assign(dose=lost.clip(lower=1), copies=usual["copy_number"].round())
    if "start_low" not in events:
        # Earlier results place each end to within a bin.
        size, length = result.details["bin_size"], events["chrom"].map(dict(result.details["chromosomes"]))
        events = events.assign(start_low=events["start"] - size, start_high=events["start"].clip(lower=1) + size)
        events = events.assign(end_low=events["end"] - size, end_high=np.minimum(events["end"] + size, length))
    # A carrier whose variant stops short has no one copy number over the event.
    calls["copies"] = calls["copies"].where((calls["start"] <= usual["start"]) & (calls["end"] >= usual["end"]))
    carriers, carrier_names = calls.groupby("event").indices, calls["cell"].to_numpy()
    stated = calls[["sv_call_name", "dose", "copies"]].fillna(-1).to_numpy(dtype=object)
    columns = {sample: np.flatnonzero(cells["sample"] == sample) for sample in result.details["ploidy"]}
    cell_names = cells["cell"].to_numpy()
    posteriors = result.table("posteriors")["posteriors"]
    for event, posterior in zip(events.to_dict("records"), posteriors, strict=True):
        chrom, start, end, status = event["chrom"], event["start"], event["end"], event["status"]
        allele, position = _ALLELES[status.partition("_")[0]], max(1, start)
        info = (
            f"IMPRECISE;SVTYPE={allele[:3]};END={end};SVLEN={position - end if allele == 'DEL' else end - position};"
            f"CIPOS={max(1, event['start_low']) - position},{event['start_high'] - position};"
            f"CIEND={event['end_low'] - end},{event['end_high'] - end};STATUS={status};"
            f"CF={event['cell_fraction']:.4g};LLR={event['llr']:.2f}" + ";CANDIDATE" * (event["support"] == "candidate")
        )
        # Results of release 0.2.0 have no such column, and only one or two homologues.
        copies = event.get("normal_copies", 1 if chrom in result.details["haploid"][event["sample"]] else 2)
        rows, own = carriers.get(event["event"], []), columns[event["sample"]]
        called = dict(zip(carrier_names[rows], stated[rows].tolist(), strict=True))
        normal, unsure = f"{'/'.join('0' * copies)}:{copies}", f"{'/'.join('.' * copies)}:."
        fields = ["./.:.:."] * len(cells)
        for column, chance in zip(own.tolist(), posterior.tolist(), strict=True):
            if call := called.get(cell_names[column]):
                genotype = _genotype(call[0], copies, int(call[1]), int(call[2]))
            else:
                genotype = normal if 1 - chance >= result.details["min_posterior"] else unsure
            fields[column] = f"{genotype}:" + ("." if np.isnan(chance) else f"{chance:.3g}" if chance >= 0.001 else "0")
        fixed = [
            vcf_word(chrom),
            position,
            event["event"],
            "N",
            f"<{allele}>",
            ".",
            event["filter"],
            info,
            "GT:CN:PCAR",
        ]
        yield chrom, position, "\t".join([*map(str, fixed), *fields]) + "\n"


def _genotype(status: str, normal: int, dose: int, copies: int) -> str:
    """A carrier's GT and CN. `dose` and `copies` are negative if they are unclear."""
    stem, _, form = status.partition("_")
    if stem == "deldup":
        # Counts do not show which homologues have lost and gained.
        dose = -1
    by_status = normal if form == "hom" else dose if stem in ("del", "inv") else 1
    changed, other = (by_status, "0") if dose > 0 else (1, ".")
    unphased = "/".join(other * (normal - changed) + "1" * changed)
    return {"h1": f"1|{other}", "h2": f"{other}|1"}.get(form, unphased) + (f":{copies}" if copies >= 0 else ":.")


@export("phased.vcf", "Phased SNVs (VCF)", when=lambda result: "snvs" in result.tables)
def phased_vcf(result: Result, path: Path) -> None:
    """The heterozygous SNVs, phased along whole chromosomes. Those that are not sure enough keep a slash."""
    snvs, samples, site = (
        result.table("snvs"),
        list(result.details["ploidy"]),
        ["chrom", "position", "id", "ref", "alt"],
    )
    first = snvs["position"].where(snvs["phased"]).groupby([snvs["sample"], snvs["chrom"]]).transform("min")
    one, two, quality, phase_set = (
        column.astype("str")
        for column in (snvs["allele_1"], snvs["allele_2"], snvs["quality"], first.fillna(0).astype(np.int64))
    )
    snvs["call"] = (one + "|" + two + ":" + phase_set + ":" + quality).where(snvs["phased"], one + "/" + two + ":.:.")
    order = {name: at for at, (name, _) in enumerate(result.details["chromosomes"])}
    sites = snvs[site].drop_duplicates(site[:2]).assign(order=lambda rows: rows["chrom"].map(order))
    sites = sites.sort_values(["order", "position"], ignore_index=True)
    lines = sites["chrom"].map({name: vcf_word(name) for name in order}).astype("str")
    lines = lines.str.cat(sites[site[1:]].astype("str"), sep="\t") + "\t.\tPASS\t.\tGT:PS:PQ"
    for sample in samples:
        own = snvs.loc[snvs["sample"] == sample, [*site[:2], "call"]]
        lines += "\t" + sites.merge(own, how="left")["call"].fillna("./.:.:.")
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write(vcf_header(_contigs(result), _PHASE_HEADER, samples))
        out.writelines(lines + "\n")


@export("haplotagged.zip", "Haplotagged reads (BAM)", when=has_folder(FOLDER), ordinary=False)
def haplotagged_zip(result: Result, path: Path) -> None:
    """Each cell's reads, with the tags HP and PS where their haplotype is known."""
    zip_folder(result, FOLDER, path)


@export("events.bed", "Events (BED)", when=_analysed)
def events_bed(result: Result, path: Path) -> None:
    """Each event, named with its status and filter. The score is the cell fraction in thousandths."""
    events = result.table("events")
    names = events["event"] + ":" + events["status"] + ":" + events["filter"]
    score = (1000 * events["cell_fraction"]).round().astype(int)
    write_bed(path, events[["chrom", "start", "end"]].assign(name=names, score=score))


@export("sce.bed", "Sister-chromatid exchanges (BED)", when=_analysed)
def sce_bed(result: Result, path: Path) -> None:
    """Each exchange, named after its cell."""
    write_bed(path, result.table("sce", ["chrom", "start", "end", "cell"]))


@export("masked.bed", "Masked regions (BED)")
def masked_bed(result: Result, path: Path) -> None:
    """The bins that were not used, named after the reason."""
    write_bed(path, result.table("masked", ["chrom", "start", "end", "reason"]).drop_duplicates())


@export("counts.tsv", "Counts (TSV)")
def counts_tsv(result: Result, path: Path) -> None:
    """Each cell's reads in each bin."""
    with path.open("wb") as out:
        out.writelines(count_lines(result))


@export("mosaicatcher_counts.txt.gz", "Counts (MosaiCatcher)", ordinary=False)
def mosaicatcher_counts(result: Result, path: Path) -> None:
    """The count table, compressed, as MosaiCatcher's scripts read it."""
    from xopen import xopen

    with xopen(path, "wb", format="gz", threads=0) as out:
        out.writelines(count_lines(result))


@export("mosaicatcher_strand_states.txt", "Strand states (MosaiCatcher)", when=_analysed, ordinary=False)
def mosaicatcher_strand_states(result: Result, path: Path) -> None:
    """Six columns, with a single X or Y as WW or CC. Unphased WC segments of a phased chromosome are left out,
    as are regions of more than two copies.
    """
    states = result.table("strand_states")
    states = states[states["class"].str.len() <= 2]
    on_phased = states.groupby(["sample", "chrom"])["phased"].transform("any")
    states = states[~(on_phased & (states["class"] == "WC") & ~states["phased"])].drop(columns="phased")
    path.write_bytes(b"".join(frame_as_tsv(states.replace({"class": {"W": "WW", "C": "CC"}}))))


@export("mosaicatcher_sv_calls.tsv", "Passing calls (MosaiCatcher)", when=_analysed, ordinary=False)
def mosaicatcher_sv_calls(result: Result, path: Path) -> None:
    """The calls of passing events, with MosaiCatcher's fifteen columns alone."""
    calls = result.table("sv_calls")
    path.write_bytes(b"".join(frame_as_tsv(calls[calls["filter"] == "PASS"].iloc[:, :15])))


EXPORTS = [
    events_vcf, phased_vcf, haplotagged_zip, events_bed, sce_bed, masked_bed, counts_tsv,
    mosaicatcher_counts, mosaicatcher_strand_states, mosaicatcher_sv_calls,
]  # fmt: skip
