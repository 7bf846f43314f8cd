import re
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.support import real_data

pytestmark = pytest.mark.xdist_group("splicing-browser")

SNAP25 = (
    "isoform1=junction:chr2:136763622-136770056:+@exon:chr2:136770057-136770174:+@junction:chr2:136770175-136773894:+"
    "|isoform2=junction:chr2:136763622-136769742:+@exon:chr2:136769743-136769860:+@junction:chr2:136769861-136773894:+"
)


def test_from_264_star_files_to_the_psi_of_snap25(app, tmp_path):
    tasic = real_data("splicing", "tasic2016")
    with tarfile.open(tasic / "sj_out_tab.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    app.open_form("splicing")
    app.upload("junctions", *sorted(tmp_path.glob("sj_out_tab/*")))
    app.upload("annotation", tasic / "gencode.vM10.annotation.subset.gtf.gz")
    app.upload("groups", tasic / "groups.tsv")
    assert "264 STAR" in app.preview().inner_text()
    app.set("cases", "outrigger")
    app.add_step("modality")
    app.run()
    assert [app.headline(name) for name in ("samples", "events_quantified", "events_never_measured")] == [
        "264",
        "122",
        "15",
    ]

    assert {row["gene"] for row in app.table("events", "snap25")} == {"Snap25"}
    assert app.click_row("events", search=SNAP25)["type"] == "MXE"
    points = [trace for trace in app.figure("psi_by_group")["data"] if "customdata" in trace]
    plotted = {sample: psi for trace in points for sample, psi in zip(trace["customdata"], trace["y"], strict=True)}
    outrigger = pd.read_csv(tasic / "outrigger_default/psi/mxe/psi.csv", index_col=0)[SNAP25].dropna()
    assert plotted == pytest.approx(outrigger.to_dict(), abs=1e-6)
    assert (len(plotted), np.mean(list(plotted.values()))) == (237, pytest.approx(0.292138, abs=1e-6))

    view = app.figure("event_view")
    (beside_arcs,) = (trace["x"] for trace in view["data"] if trace.get("name") == "Psi")
    groups = pd.read_csv(tasic / "groups.tsv", sep="\t", index_col=0).group
    assert beside_arcs == pytest.approx(outrigger.groupby(groups).mean()[groups.unique()].tolist(), abs=1e-6)
    assert "Snap25 MXE" in view["layout"]["title"]["text"]

    with zipfile.ZipFile(app.download(app.page.get_by_role("button", name="outrigger_output.zip"))) as tree:
        assert SNAP25 in tree.read("outrigger_output/index/mxe/events.csv").decode()

    app.open_step("modality")
    assert app.headline("cells") == "264"


def test_a_cell_becomes_a_track_and_psi_goes_on_to_voyages(app):
    app.try_example("splicing")
    traces = app.figure("psi_by_group")["data"]
    number = next(number for number, trace in enumerate(traces) if "customdata" in trace)
    point = int(np.argmax(traces[number]["y"]))
    app.click_point("psi_by_group", number, point)
    tracks = app.figure("event_view")["layout"]["yaxis"]["ticktext"]
    assert traces[number]["customdata"][point] in tracks[3]
    app.continue_with("voyages")
    assert app.headline("groups") == "3"


def test_from_a_droplet_bam_to_a_pooled_event_view_and_its_cluster(app, tmp_path):
    folder = real_data("splicing", "more", "droplet_10x")
    barcodes = pd.read_csv(folder / "barcodes.tsv.gz", names=["barcode"]).barcode
    sheet = pd.DataFrame({"barcode": barcodes.str[:-2], "group": np.resize(["left", "right"], len(barcodes))})
    sheet.to_csv(tmp_path / "cells.csv", index=False)
    app.open_form("splicing")
    app.upload("junctions", next(folder.glob("*.bam")))
    app.upload("annotation", next(folder.glob("*.gff3")))
    app.upload("groups", tmp_path / "cells.csv")
    assert "Choose a column to pool by" in app.preview().inner_text()
    app.set("pool_by", "group")
    app.run()
    assert app.headline("samples") == "2"

    event = app.click_row("events", search="Tatdn1 SE")
    molecules = pd.read_csv(folder / "molecules.tsv.gz", sep="\t").merge(sheet.assign(barcode=barcodes))
    counts = molecules.pivot_table("molecules", ["start", "end"], "group", "sum", fill_value=0)
    skipping, *including = (
        counts.loc[int(a), int(b)] for a, b in re.findall(r"junction:15:(\d+)-(\d+)", event["event"])
    )
    view = app.figure("event_view")
    (beside_arcs,) = (trace["x"] for trace in view["data"] if trace.get("name") == "Psi")
    assert beside_arcs == pytest.approx((sum(including) / (sum(including) + 2 * skipping)).tolist())
    (labels,) = (trace["text"] for trace in view["data"] if trace.get("mode") == "text" and "xaxis" not in trace)
    assert {str(count) for junction in (skipping, *including) for count in junction} <= set(labels)
    assert sum(label.startswith("0–") for label in labels) == 2

    app.set_control("event_view", "show", "cluster")
    assert event["cluster"] in app.figure("event_view")["layout"]["title"]["text"]
