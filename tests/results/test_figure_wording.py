"""The names and marks that figures give to things."""

import re

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.distributions.survey.drawing import event_title
from strandline.analyses.haplotypes.association.figures import _ratio_ticks
from strandline.analyses.haplotypes.presenting import short_name
from strandline.analyses.strandseq.display.wording import in_words
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.results import plotting
from strandline.results.report import render_report
from tests.figure_checks import identifiers, unnamed_axes
from tests.support import ROOT


def test_the_checks_of_every_example_can_fail():
    drawn = plotting.canvas(x="delta_psi", y="").add_scatter(hovertext=["an inv_het in cell_01"], xaxis="x2")
    assert unnamed_axes(drawn.to_plotly_json()) == ["xaxis2", "yaxis"]
    assert identifiers(drawn.to_plotly_json()) == {"delta_psi", "inv_het"}


@pytest.mark.parametrize(
    ("second", "title"),
    [
        ("junction:chr1:201-299:+@novel_exon:chr1:300-350:+@junction:chr1:351-400:+", "Pkm: exon chr1:300-350"),
        ("junction:chr1:221-400:+", "Pkm: junction chr1:221-400"),
    ],
)
def test_an_event_is_named_for_what_psi_measures(second, title):
    assert event_title(f"isoform1=junction:chr1:201-400:+|isoform2={second}", "Pkm") == title


def test_ambiguous_alleles_keep_a_name():
    assert short_name("02:01/02:09/02:43N/02:66/02:75~44:02/44:19N/44:27", "Rank 1") == "02:01(+4)~44:02(+2)"


def test_every_status_has_words_of_its_own():
    names = {status.name for status in STATUSES}
    assert len({in_words(name) for name in names}) == len(names)


def test_of_points_that_crowd_only_the_first_is_named():
    notes = plotting.point_names(np.array([0, 0.01, 1]), np.array([5, 4.9, 5]), ["a", "b", "<c>"], width=2)
    assert [note["text"] for note in notes] == ["a", "&lt;c&gt;"]


def test_alleles_are_drawn_by_their_correlation():
    result = strandline.open_result(ROOT / "tests/stored/format-1/results/haplotype-linkage")
    rows, drawn = result.figure_numbers("allele_pairs"), result.figure("allele_pairs")
    a, b = (rows.groupby(side).frequency.transform("sum") for side in ("allele_a", "allele_b"))
    r = (rows.frequency - a * b) / np.sqrt(a * (1 - a) * b * (1 - b))
    plotted = pd.DataFrame(drawn.data[0].z, drawn.layout.yaxis.ticktext, drawn.layout.xaxis.ticktext).stack()
    assert [plotted[pair] for pair in zip(rows.allele_a, rows.allele_b, strict=True)] == pytest.approx(list(r))


def test_odds_ratios_below_one_are_written_in_full():
    ticks = _ratio_ticks(np.array([0.15, 1, np.nan, 4.5, np.inf]))
    assert ticks["ticktext"] == ["0.1", "0.2", "0.5", "1", "2", "5", "10", "20", "50"]
    assert [float(text) for text in ticks["ticktext"]] == pytest.approx(ticks["tickvals"])
    assert len(_ratio_ticks(np.array([1e-200, 1, 1e200]))["tickvals"]) <= 8


def test_a_report_names_its_event_and_invites_no_clicks():
    result = strandline.open_result(ROOT / "tests/stored/format-1/results/splicing")
    captions = " ".join(re.findall(r'<h2>[^<]*</h2>\s*<p class="quiet">(.*?)</p>', render_report(result), re.DOTALL))
    assert "the most significant are named. To the right" in captions
    assert "Tracks: groups." in captions
    assert not re.search("isoform1=|[Cc]lick", captions)


def test_a_reports_tables_lead_with_the_name_that_its_figures_use():
    result = strandline.open_result(ROOT / "tests/stored/release-0.3.0/results/splicing")
    first_row = re.search(r"<h2>Events</h2>.*?<tr>(<td.*?)</tr>", render_report(result), re.DOTALL)[1]
    cells = re.findall(r">([^<]*)</td>", first_row)
    assert (cells[0], cells.count(result.events.event[0])) == (result.events.event_name[0], 1)


@pytest.mark.parametrize("name", ["by_cells", "by_depth"])
def test_power_curves_open_on_a_size_at_which_they_rise(name):
    result = strandline.open_result(ROOT / "tests/stored/release-0.3.0/results/strandseq-power")
    assert max(np.ptp(trace.y) for trace in result.figure(name).data) > 0.5
