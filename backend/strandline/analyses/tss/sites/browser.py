"""The files and settings of the genome browser."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.model.study import Condition, Library
from strandline.analyses.tss.sites.features import write_site_features
from strandline.analyses.tss.sites.selection import GENOME_FILE, Selection, lengths_of
from strandline.contract.parallel import map_chunks
from strandline.formats.bed import write_bed
from strandline.formats.bigwig_writer import Stretches, bigwig_bytes
from strandline.formats.fasta import write_fasta, write_fasta_index
from strandline.results.manifest import GenomeView

Files = dict[str, Callable[[Path], object]]
BrowserTracks = tuple[Files, list[dict[str, Any]]]

_FORWARD, _REVERSE, _CONTROL, _GENE = "#0072B2", "#D55E00", "#555555", "#009E73"
_FLANK = 600


def genome_browser(
    chosen: Selection, shown: pa.Table, sequences: Mapping[str, bytes], coverage: BrowserTracks | None = None
) -> tuple[Files, GenomeView]:
    """`shown` are the candidates that a lower threshold can bring into view."""
    files, reference = reference_files(chosen.axis, sequences)
    files["sites.gff3"] = partial(_write_sites, shown)
    tracks: list[dict[str, Any]] = [
        {"id": "sites", "name": "Start sites", "type": "annotation", "format": "gff3", "url": "sites.gff3"}
        | {"color": _FORWARD, "altColor": _REVERSE, "displayMode": "EXPANDED", "height": 60, "indexed": False}
        | ({"minScoreControl": "threshold", "minScore": chosen.threshold} if coverage else {})
    ]
    gene_files, gene_tracks = genes_track(chosen.genes)
    bigwigs, layers = coverage or ({}, [])
    igv = {"reference": reference, "locus": _first_view(chosen), "tracks": tracks + gene_tracks + layers}
    return files | gene_files | bigwigs, GenomeView(
        igv=igv, table="sites", sequence_column="replicon", position_column="position"
    )


def genes_track(genes: pd.DataFrame | None) -> BrowserTracks:
    if genes is None:
        return {}, []
    track = {"name": "Genes", "type": "annotation", "format": "bed", "url": "genes.bed", "indexed": False}
    track |= {"color": _GENE, "displayMode": "EXPANDED", "height": 70, "searchable": True}
    return {"genes.bed": partial(_write_genes, genes)}, [track]


def reference_files(axis: Axis, sequences: Mapping[str, bytes]) -> tuple[Files, dict[str, Any]]:
    settings = {"id": "genome", "name": "Genome", "wholeGenomeView": False}
    if not sequences:
        sizes = "".join(f"{name}\t{length}\n" for name, length in lengths_of(axis).items())
        files: Files = {"genome.sizes": lambda path: path.write_text(sizes, encoding="utf-8")}
        return files, settings | {"format": "chromsizes", "url": "genome.sizes"}
    every = {name: sequences.get(name) or b"N" * length for name, length in lengths_of(axis).items()}
    files = {
        GENOME_FILE: lambda path: write_fasta(path, every),
        f"{GENOME_FILE}.fai": lambda path: write_fasta_index(path, every),
    }
    return files, settings | {"fastaURL": GENOME_FILE, "indexURL": f"{GENOME_FILE}.fai"}


def _first_view(chosen: Selection) -> str:
    """Around a site that is strong, but not so strong that it flattens its neighbours."""
    if not len(chosen):
        return f"{chosen.axis.names[0]}:1-{2 * _FLANK}"
    return locus_around(chosen.sites.sort_values("height", kind="stable").iloc[int(0.85 * len(chosen))])


def locus_around(site: "pd.Series[Any]") -> str:
    return f"{site['replicon']}:{max(site['position'] - _FLANK, 1)}-{site['position'] + _FLANK}"


def _write_sites(shown: pa.Table, path: Path) -> None:
    sites = shown.select(["candidate", "replicon", "position", "strand", "score"]).sort_by("candidate")
    frame = sites.to_pandas(use_threads=False)
    write_site_features(path, frame, {"Name": (frame["position"].astype(str) + " " + frame["strand"]).tolist()}, {})


def _write_genes(genes: pd.DataFrame, path: Path) -> None:
    crossing = genes[(genes["turn"] > 0) & (genes["end"] > genes["turn"])]
    genes = pd.concat([genes, crossing.assign(start=1, end=crossing["end"] - crossing["turn"])], ignore_index=True)
    name = genes["gene"].where(genes["symbol"].isin([""]) | (genes["symbol"] == genes["gene"]), genes["symbol"])
    intervals = genes.assign(start=(genes["start"] - 1).clip(lower=0), name=name, score=0)
    write_bed(path, intervals[["replicon", "start", "end", "name", "score", "strand"]])


def bigwigs_of(axis: Axis, coverage: Coverage, scale: float = 1, *, reverse_sign: int = 1) -> dict[str, bytes]:
    """For each strand that has any reads."""
    made = {}
    for strand, factor in (("forward", np.float32(scale)), ("reverse", np.float32(reverse_sign * scale))):
        parts = zip(
            axis.names, axis.lengths.tolist(), coverage.by_replicon(axis, reverse=strand == "reverse"), strict=True
        )
        stretches = [Stretches(name, size, start, end, value * factor) for name, size, (start, end, value) in parts]
        if any(len(one.value) for one in stretches):
            made[strand] = bigwig_bytes(stretches)
    return made


def coverage_tracks(axis: Axis, conditions: Sequence[Condition]) -> BrowserTracks:
    """One track for each condition, with the enriched libraries drawn over the controls. Reverse points down."""

    def per_million(group: tuple[Condition, list[Library]]) -> dict[str, bytes]:
        condition, libraries = group
        if not libraries:
            return {}
        depth = sum(condition.depth(library.starts) for library in libraries)
        return bigwigs_of(axis, Coverage.total([one.coverage for one in libraries]), 1e6 / depth, reverse_sign=-1)

    groups = [(one, libraries) for one in conditions for libraries in (one.controls, one.enriched)]
    made = iter(list(map_chunks(per_million, groups)))
    files: Files = {}
    tracks = []
    for number, condition in enumerate(conditions, 1):
        layers = []
        for kind in ("control", "enriched"):
            for strand, content in next(made).items():
                name = f"condition{number}_{kind}_{strand}.bw"
                files[name] = partial(Path.write_bytes, data=content)
                colour = _CONTROL if kind == "control" else _FORWARD if strand == "forward" else _REVERSE
                layers.append({"type": "wig", "format": "bigwig", "url": name, "color": colour, "altColor": colour})
        title = f"{condition.name}: enriched" if len(conditions) > 1 else "Enriched"
        title += f"{', control in grey' if condition.controls else ''} (per million reads)"
        tracks.append({"name": title, "type": "merged", "height": 130, "alpha": 0.65, "tracks": layers})
    return files, tracks
