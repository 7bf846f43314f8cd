"""The composites as files: bigWig for the genome browser and, on request, each read as BED."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from xopen import xopen

from strandline.analyses.strandseq.display.colours import CRICK, WATSON
from strandline.analyses.strandseq.display.files import FileNames
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.breakpoints import StrandedReads
from strandline.contract.arrays import IntArray
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.formats.bed import write_bed
from strandline.formats.bigwig_writer import Stretches, bigwig_bytes
from strandline.genome.positions import pack, position_of, sequence_of
from strandline.results.manifest import GenomeView

READS_FOLDER = "composites"
_MOST_SHOWN = 12
_NARROWEST, _WIDEST, _READS_PER_WINDOW = 1000, 50_000, 12
_TITLES = {"cc": "WW and CC cells", "wc": "phased WC cells"}
_READS_AT_ONCE = 1_000_000


class Tracks:
    """Each sample's files are written into `folder` as it comes, so that only one's reads are in memory."""

    def __init__(self, folder: Path, bins: Bins, *, with_reads: bool) -> None:
        self._folder, self._bins, self._with_reads = folder, bins, with_reads
        self._names, self._samples = FileNames(), 0
        self._tracks: list[dict[str, Any]] = []
        self.files: dict[str, Callable[[Path], object]] = {}

    def add(self, sample: str, first: StrandedReads, second: StrandedReads) -> None:
        self._samples += 1
        stem = self._names.of(sample)
        for kind, reads in (("cc", first), ("wc", second)):
            if len(reads.places) and self._with_reads:
                self._write_reads(self._new(f"{READS_FOLDER}/{stem}.{kind}.bed.gz"), reads)
            if len(reads.places) and self._samples <= _MOST_SHOWN:
                self._add_track(f"{stem}.{kind}", f"{sample}: {_TITLES[kind]}", reads)

    def _new(self, name: str) -> Path:
        path = self._folder / str(len(self.files))
        self.files[name] = partial(shutil.move, path)
        return path

    def _add_track(self, stem: str, title: str, reads: StrandedReads) -> None:
        edges = np.searchsorted(reads.places, pack(np.arange(len(self._bins.chromosomes) + 1), 0))
        sequenced = self._bins.lengths[np.diff(edges) > 0].sum()
        window = int(np.clip(round(_READS_PER_WINDOW * sequenced / len(reads.places), -3), _NARROWEST, _WIDEST))
        layers = []
        for strand, places, sign, colour in (
            ("crick", reads.places[~reads.watson], 1, CRICK),
            ("watson", reads.places[reads.watson], -1, WATSON),
        ):
            if len(places):
                self._new(f"{stem}.{strand}.bw").write_bytes(bigwig_bytes(self._counted(places, window, sign)))
                layers.append(
                    {
                        "type": "wig",
                        "format": "bigwig",
                        "url": f"{stem}.{strand}.bw",
                        "color": colour,
                        "altColor": colour,
                    }
                )
        name = f"{title} (reads per {window // 1000} kb; Crick up, Watson down)"
        self._tracks.append({"name": name, "type": "merged", "height": 110, "alpha": 1, "tracks": layers})

    def _counted(self, places: IntArray, window: int, sign: int) -> list[Stretches]:
        starts = places - position_of(places) % window
        first = np.flatnonzero(np.diff(starts, prepend=-1))
        windows, counts = starts[first], np.diff(first, append=len(starts))
        edges = np.searchsorted(sequence_of(windows), np.arange(1, len(self._bins.chromosomes)))
        parts = zip(
            self._bins.chromosomes, self._bins.lengths.tolist(), np.split(position_of(windows), edges),
            np.split(sign * counts.astype(np.float32), edges), strict=True,
        )  # fmt: skip
        return [
            Stretches(name, length, start, np.minimum(start + window, length), value)
            for name, length, start, value in parts
        ]

    def _write_reads(self, path: Path, reads: StrandedReads) -> None:
        """Each read as the one base at which it was counted."""
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        names = pa.array([name.replace('"', "_") for name in self._bins.chromosomes])
        with xopen(path, "wb", format="gz", compresslevel=1, threads=0) as out:
            for span in spans(len(reads.places), _READS_AT_ONCE):
                start, dot = position_of(reads.places[span]), pa.repeat(".", span.stop - span.start)
                strand = pa.array(["+", "-"]).take(reads.watson[span].astype(np.int8))
                columns = [
                    names.take(sequence_of(reads.places[span])),
                    start,
                    start + 1,
                    dot,
                    np.zeros_like(start),
                    strand,
                ]
                pyarrow.csv.write_csv(pa.table(columns, names=list("abcdef")), out, options)

    def view(self, inversions: pd.DataFrame) -> GenomeView:
        """Opens on the longest inversion under a megabase, or else on the first chromosome."""
        if self._samples > _MOST_SHOWN:
            notify(
                "tracks-left-out",
                f"The genome browser shows the first {_MOST_SHOWN} samples.",
                count=self._samples - _MOST_SHOWN,
            )
        sizes = "".join(
            f"{name}\t{length}\n" for name, length in zip(self._bins.chromosomes, self._bins.lengths, strict=True)
        )
        self._new("genome.sizes").write_text(sizes, encoding="utf-8")
        write_bed(self._new("inversions.bed"), inversions[["chrom", "start", "end", "interval"]])
        locus = f"{self._bins.chromosomes[0]}:1-{self._bins.lengths[0]}"
        for chrom, start, end, size in (
            inversions.query("size < 1e6").nlargest(1, "size")[["chrom", "start", "end", "size"]].to_numpy()
        ):
            locus = f"{chrom}:{max(1, start - size)}-{end + size}"
        marks = {"name": "Inversions", "type": "annotation", "format": "bed", "url": "inversions.bed", "indexed": False}
        igv = {
            "reference": {
                "id": "genome",
                "name": "Genome",
                "wholeGenomeView": False,
                "format": "chromsizes",
                "url": "genome.sizes",
            },
            "locus": locus,
            "tracks": [marks | {"color": "#2FA65A", "height": 60, "searchable": True}, *self._tracks],
        }
        return GenomeView(
            igv=igv, table="inversions", sequence_column="chrom", position_column="start", end_column="end"
        )
