"""The layout of figures with longer and more names than any example has."""

import re

import numpy as np
import pytest

from strandline.results import plotting as plot
from tests.e2e.studio import COLUMN_MM
from tests.print_checks import print_faults

pytestmark = pytest.mark.xdist_group("interface")

GROUPS = ["Induced pluripotent stem cell", "Neural progenitor, day 14", "Motor neuron", "Stressed motor neuron"]
HAPLOTYPES = [f"A*{n:02}:01~C*07:{n:02}~B*08:01~DRB1*03:01~DQB1*02:01" for n in range(25)]
HUMAN_MB = [248, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133, 114, 107, 102, 90, 83, 80, 59, 64, 47, 51, 156]


def groups():
    drawn = plot.canvas(x=plot.name_axis("Group", GROUPS), y="Share of the reads that include the exon " * 3)
    for at, name in enumerate(GROUPS):
        drawn.add_bar(x=[at], y=[at + 1], name=f"{name} of the second differentiation, after sorting by two markers")
    return plot.titled(drawn, plot.label("Snap25 <b> · mutually exclusive exons · " + "chr2:136769744-136770174" * 3))


def haplotypes():
    y = plot.name_axis("Haplotype", HAPLOTYPES, top_down=True, most=60)
    return plot.canvas(x="Frequency", y=y).add_bar(x=np.arange(25), y=np.arange(25), orientation="h")


def chromosomes():
    ends = np.cumsum(HUMAN_MB)
    x = {"title": "Chromosome", "range": [0, ends[-1]], "tickvals": ends - np.divide(HUMAN_MB, 2), **plot.NO_GRID}
    return plot.canvas(x=x | {"ticktext": [*map(str, range(1, 23)), "X"]}, y="Copies").add_scatter(x=ends, y=ends)


def square():
    names, values = [f"HLA-DRB{n} of the donor" for n in range(12)], np.linspace(-1, 1, 144).reshape(12, 12)
    drawn = plot.canvas(
        x=plot.name_axis("Locus", names),
        y=plot.name_axis("Locus", names) | {"scaleanchor": "x", "constrain": "domain"},
        annotations=plot.cell_numbers(values, ".2f"),
    )
    return drawn.add_heatmap(z=values, colorbar_title="Correlation of carrying the two alleles")


def crowd():
    x = np.repeat([0, 0.5, 1], 3)
    return plot.canvas(x="Across", y="Up").add_scatter(x=x, y=x, text=[f"Gene{n}" for n in range(9)], mode="text")


@pytest.mark.parametrize("draw", [groups, haplotypes, chromosomes, square, crowd])
def test_long_and_crowded_names_fit_a_column(studio, draw):
    studio.clear()
    image = studio.print(draw(), COLUMN_MM)
    assert (print_faults(draw(), image), image["crowded"]) == ([], 0)


def test_what_cannot_fit_is_reported_and_the_checks_find_it(studio):
    studio.clear()
    image = studio.print(haplotypes(), COLUMN_MM, heightMm=30)
    assert image["crowded"] > 10
    assert [fault.split()[0] for fault in print_faults(haplotypes(), image)] == ["dropped"]

    first = image["texts"][0]
    image["texts"] += [first, first | {"lines": np.add(first["lines"], 90), "pt": 4}]
    assert {fault.split()[0] for fault in print_faults(haplotypes(), image)} == {
        "overlapping",
        "clipped",
        "dropped",
        "under",
    }


def test_marks_scale_with_the_type(studio):
    drawn = plot.canvas(x="Across", y="Up").add_scatter(x=[1], y=[1], mode="markers", marker_size=10)

    def radius_mm(font_pt):
        markup = studio.print(drawn, COLUMN_MM, fontPt=font_pt)["markup"]
        radius, width = (re.search(pattern, markup)[1] for pattern in (r'd="M([\d.]+),0A', r'viewBox="0 0 (\d+)'))
        return float(radius) * COLUMN_MM / float(width)

    assert radius_mm(12) == pytest.approx(2 * radius_mm(6), rel=0.01)
