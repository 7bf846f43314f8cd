"""The short table and the chart of docs/performance.md, from the rows of the full table."""

import math
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

_TABLE = re.compile(r"(?s)(?<=<!-- summary -->\n).*?(?=<!-- /summary -->)")
_HEADER = "| Work | Data | Strandline | Beside | Its time | Release |\n|---|---|--:|---|--:|---|\n"


@dataclass(frozen=True)
class Headline:
    case: str
    containing: str
    """Text that tells the row from the case's others."""
    work: str
    data: str
    beside: str
    is_peer: bool = True


_TYPINGS = "10,000 typings made of real haplotypes"
_READING = "Only reading the files"
HEADLINES = (
    Headline(
        "haplotypes:frequencies", "5 HLA loci", "Haplotype frequencies, five HLA loci", "2,535 real people", "haplo.em"
    ),
    Headline("haplotypes:linkage", "whole process", "Linkage of three HLA loci", "Real", "PyPop"),
    Headline("haplotypes:phase_chromosome", "Beagle", "Phase of 1 Mb", "503 real people", "Beagle"),
    Headline("haplotypes:phase_chromosome", "SHAPEIT4", "Phase of 1 Mb", "503 real people", "SHAPEIT4"),
    Headline("haplotypes:imputation", "held-out", "HLA imputation, other people", _TYPINGS, "py-graph-imputation"),
    Headline("haplotypes:imputation", "itself", "HLA imputation, the table's own", _TYPINGS, "py-graph-imputation"),
    Headline("splicing:outrigger", "outrigger", "Splicing events and Psi", "264 real samples", "outrigger"),
    Headline("distributions:against_anchor", "anchor", "Splicing modalities", "Real cells", "anchor"),
    Headline(
        "splicing:bam", "bulk", "Junctions from a BAM file", "Real reads, repeated", "samtools, only counting", False
    ),
    Headline(
        "splicing:transcriptome", "parsing floor", "Splicing of a transcriptome", "300 simulated cells", _READING, False
    ),
    Headline("tss:study", "parsing floor", "Start sites from 16 tracks", "Simulated", _READING, False),
    Headline("age:cell", "parsing floor", "Epigenetic age of one cell", "Simulated", _READING, False),
    Headline("strandseq:genome", "parsing floor", "Strand-seq variants", "100 simulated cells", _READING, False),
)


def write_summary(full: Path) -> None:
    rows, lines, bars = full.read_text(encoding="utf-8").splitlines(), [], []
    for headline in HEADLINES:
        row = next((row for row in rows if row.startswith(f"| `{headline.case}`") and headline.containing in row), None)
        if row is not None:
            cells = [cell.strip() for cell in row.split("|")[1:-1]]
            ours, theirs = cells[2], re.findall(r": ([\d.,]+ s)", cells[6])[0]
            lines.append(
                f"| {headline.work} | {headline.data} | {ours} | {headline.beside} | {theirs} | {cells[-1]} |\n"
            )
            if headline.is_peer:
                bars.append((f"{headline.work}: {headline.beside}", _seconds(theirs) / _seconds(ours)))
    page = full.with_name("performance.md")
    page.write_text(_TABLE.sub(lambda _: _HEADER + "".join(lines), page.read_text(encoding="utf-8")), encoding="utf-8")
    (full.parent / "images" / "performance.svg").write_text(_chart(bars), encoding="utf-8")


def _seconds(text: str) -> float:
    return float(text.removesuffix(" s").replace(",", ""))


def _chart(bars: list[tuple[str, float]]) -> str:
    """Bars on a logarithmic axis. It is written by hand, since Plotly needs a browser to save a picture."""
    left, decade, step, bottom = 330, 75, 28, 20 + 28 * len(bars)
    parts = [f'<rect width="720" height="{bottom + 50}" fill="#fff"/>']
    for power in range(5):
        x = left + decade * power
        parts.append(f'<path d="M{x} 12V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**power:,}</text>')
    for at, (name, ratio) in enumerate(bars):
        y, width = 20 + step * at, max(0, decade * math.log10(ratio))
        parts.append(f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="{left}" y="{y}" width="{width:.0f}" height="19" fill="#147DC2"/>')
        parts.append(f'<text x="{left + width + 6:.0f}" y="{y + 14}">{ratio:,.{int(ratio < 100)}f}×</text>')
    parts.append(
        f'<text x="{left + 2 * decade}" y="{bottom + 38}" text-anchor="middle">Times as fast as the peer</text>'
    )
    frame = f'viewBox="0 0 720 {bottom + 50}" width="720" font-family="Arial, sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>", ""])
