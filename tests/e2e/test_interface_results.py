"""A result's figures, tables and downloads, and the links between them."""

import io
import re
import struct
import zipfile
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.server.harness import ok
from tests.support import written

pytestmark = pytest.mark.xdist_group("interface")

SVG = "{http://www.w3.org/2000/svg}"
TOTALS = [number * 7 % 40 for number in range(40)]


@pytest.fixture(scope="module")
def example(toy_site):
    inputs = ok(toy_site.admin.post("/analyses/gallery/example"))["inputs"]
    return toy_site.admin.when(toy_site.admin.start("gallery", inputs))["id"]


@pytest.fixture
def result(visit, toy_site, example):
    app = visit(toy_site, toy_site.admin)
    app.open_run(example)
    return app


def shown_cell(app):
    (bar,) = app.figure("one_cell")["data"]
    return bar["name"], *bar["y"]


def test_points_rows_and_controls_follow_each_other_and_the_address(result):
    app, page = result, result.page
    assert app.figure("totals")["data"][0]["y"] == TOTALS
    assert shown_cell(app) == ("000", 0)
    expect(page.locator("[data-figure=surface] .js-plotly-plot")).to_have_count(0)
    app.check_accessibility()

    app.click_point("totals", 0, 33)
    assert shown_cell(app) == ("033", TOTALS[33])
    (ring,) = app.figure("totals")["layout"]["shapes"]
    assert (ring["xanchor"], ring["yanchor"]) == (33, TOTALS[33])
    # The row is not on the table's first page, so it is pinned above it.
    expect(page.locator("tr[aria-current=true]")).to_contain_text("033")

    app.click_point("heat_map", 0, (1, 20))
    assert shown_cell(app) == ("020", TOTALS[20])
    expect(page.locator("tr[aria-current=true]")).to_contain_text("020")

    # The answer to a click arrives only after the user has clicked again.
    held = []
    page.route("**/selection", lambda route: held.append(route), times=1)
    plot = app.card("totals").locator(".js-plotly-plot")
    click = "(plot, row) => plot.emit('plotly_click', { points: [{ data: plot.data[0], customdata: row }] })"
    with page.expect_request("**/selection"):
        plot.evaluate(click, 35)
    plot.evaluate(click, 21)
    held[0].continue_()
    app.card("one_cell")
    page.get_by_role("combobox", name="Cell").click()
    expect(page.get_by_role("option")).to_have_count(len(TOTALS))
    app.check_accessibility()
    page.keyboard.press("Escape")
    assert shown_cell(app) == ("021", TOTALS[21])

    app.click_row("cells", 7)
    assert shown_cell(app) == ("007", TOTALS[7])
    app.set_control("one_cell", "cell", "039")
    expect(page.locator("tr[aria-current=true]")).to_contain_text("039")
    app.set_control("one_cell", "doubled", True)
    app.card("totals").get_by_role("slider").press("End")
    expect(page).to_have_url(re.compile("least=100"))
    app.set_control("totals", "least", 38)

    page.reload()
    assert shown_cell(app) == ("039", 2 * TOTALS[39])
    assert sorted(app.figure("totals")["data"][0]["y"]) == [38, 39]
    names = app.download(page.get_by_role("button", name="names.txt")).read_text().split()
    assert names == [f"{number:03}" for number, total in enumerate(TOTALS) if total >= 38]
    app.press("Clear the choice")
    assert shown_cell(app) == ("000", 0)
    expect(page).to_have_url(re.compile("least=38"))

    # WebGL figures give their contexts back when they are far from the screen.
    assert app.figure("surface")["layout"]["height"] == 900
    expect(page.locator("[data-figure=totals] canvas")).to_have_count(0)


def test_a_trial_says_what_it_leaves_out_and_becomes_a_run(result):
    app, page = result, result.page
    field = page.locator("[data-export='names.txt']").get_by_role("textbox", name="Least")
    expect(field).to_have_value("0")
    app.set_control("totals", "least", 38)
    expect(field).to_have_value("38")
    expect(page.locator("[data-trial]")).to_contain_text("You are trying least 38. This run used least 0.")
    for part in ("downloads", "methods", "tables"):
        expect(page.locator(f"#{part}")).to_contain_text("for this run’s least 0")
    app.check_accessibility()
    app.click_row("cells", 7)

    # The next step follows what was tried, takes the chosen cell along, and starts once.
    before = ok(app.person.get("/runs"))["total"]
    page.locator("[data-continue=gallery-size]").evaluate("button => { button.click(); button.click() }")
    expect(page.locator("[data-headline=cells] dd")).to_have_text("2")
    assert shown_cell(app) == ("007", TOTALS[7])
    assert ok(app.person.get("/runs"))["total"] == before + 2

    page.go_back()
    app.click_row("cells", 12)
    app.press("Make it a run")
    expect(page.get_by_role("heading", level=1)).to_have_text("000 and 39 more (least 38)")
    assert (app.wait_for_result(), app.headline("cells"), field.input_value())[1:] == ("2", "38")
    expect(page.locator("[data-trial], .trial-note")).to_have_count(0)

    # The later result lacks this cell.
    app.continue_with("gallery-size")
    assert shown_cell(app) == ("000", 0)


def test_continue_with_opens_the_next_form_with_this_run_in_it(result):
    app, page = result, result.page
    earlier = app.wait_for_result()
    app.press("Size, with options", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("Size")
    expect(page.locator("[data-input=totals] [data-source]")).to_contain_text(app.person.run(earlier)["name"])
    app.set("times", 2)
    later = app.person.run(app.run())
    assert ([given["id"] for given in later["inputs"]["totals"]], app.headline("cells")) == ([earlier], "80")


def test_tables_follow_a_group_and_a_row_leads_to_a_form(newcomer):
    app, page = newcomer, newcomer.page
    groups = {"a": "cold", "b": "warm", "c": "warm"}
    design = "file\tgroup\n" + "".join(f"{cell}\t{group}\n" for cell, group in groups.items())
    inputs = {"cells": [app.person.upload(cell, b"1")["id"] for cell in groups]}
    app.open_run(
        app.person.start("gallery", inputs | {"design": app.person.upload("d", design.encode())["id"]}, scale=2)
    )
    app.click_row("cells", 0)
    assert len(app.table("cells")) == 3, "the table that is being clicked in keeps its rows"
    app.set_control("totals", "group", "warm")
    assert [row["cell"] for row in app.table("cells")] == ["b", "c"]
    assert "cell=" not in page.url
    app.press("Remove the filter on Group")
    assert (len(app.table("cells")), len(app.figure("totals")["data"][0]["y"])) == (3, 3)

    app.click_row("cells", 1)
    app.press("Without this cell…", "link")
    assert app.person.run(app.run())["parameters"] == {"scale": 2, "leave_out": ["b"]}
    assert [(row["cell"], row["group"]) for row in app.table("cells")] == [("a", "cold"), ("c", "warm")]


def test_a_table_pages_sorts_searches_and_filters_by_keyboard(result):
    app, page = result, result.page
    table = page.locator("[data-table=cells]")
    first_cell = table.locator("[data-page] td").first

    def press(name):
        table.get_by_role("button", name=name, exact=True).press("Enter")

    press("next page")
    expect(first_cell).to_have_text("015")
    press("Total")
    press("Total")
    expect(first_cell).to_have_text(f"{TOTALS.index(39):03}")
    assert [row["total"] for row in app.table("cells")] == [str(total) for total in range(39, 24, -1)]

    press("Filter by Total")
    page.get_by_label("Keep rows where Total is").fill("<3")
    page.keyboard.press("Enter")
    expect(table.locator("[data-page] tr")).to_have_count(3)
    assert [row["cell"] for row in app.table("cells", search="02")] == ["023"]
    page.reload()
    assert [row["cell"] for row in app.table("cells")] == ["023"]
    expect(table.get_by_role("searchbox")).to_have_value("02")
    expect(table.locator("th[data-column=total]")).to_have_attribute("aria-sort", "descending")
    assert app.table("cells", search="nothing") == []
    expect(table).to_contain_text("None of the 40 rows matches.")
    app.table("cells", search="")

    table.locator("[data-page] tr").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("cell=023"))
    page.get_by_label("Current choice").get_by_role("button", name="One cell").press("Enter")
    expect(page.locator("[data-figure=one_cell] g.xtick")).to_have_text("023")
    expect(page.locator("[data-figure=one_cell] g.xtick")).to_be_in_viewport()
    expect(first_cell).to_be_in_viewport()

    press("Remove the filter on Total")
    press("Filter by Cell")
    page.get_by_role("combobox", name="Keep rows where Cell is").fill("31")
    app.press("031", "option")
    expect(table.locator("[data-page] tr")).to_have_text([re.compile("^031")])


def test_figures_save_as_vector_at_the_chosen_size_and_as_numbers(result):
    app, page = result, result.page

    def saved(figure, title, *kinds):
        app.card(figure)
        app.choose(f"Export {title}", "Image (SVG or PNG)…")
        for label, value in {"Width (mm)": "127", "Height (mm)": "76.2", "Font size (pt)": "9"}.items():
            page.get_by_label(label).fill(value)
        page.get_by_label("Title", exact=True).fill("<b>Mine</b> & more")
        files = [app.download(page.get_by_role("button", name=f"Save {kind}")).read_bytes() for kind in kinds]
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        return files

    page.emulate_media(color_scheme="dark")
    svg, png = saved("totals", "Totals", "SVG", "PNG")
    drawing = ElementTree.fromstring(svg)
    assert (drawing.get("width"), drawing.get("height")) == ("127mm", "76.2mm")
    assert "<b>Mine</b> & more" in drawing.itertext()
    assert not drawing.findall(f".//{SVG}image")
    assert len(drawing.findall(f".//{SVG}g[@class='points']/{SVG}path")) == len(TOTALS)
    size = re.search(r"font-size: ([\d.]+)px", drawing.find(f".//{SVG}g[@class='xtick']/{SVG}text").get("style"))
    assert float(size[1]) * 5 * 72 / float(drawing.get("viewBox").split()[2]) == pytest.approx(9, abs=0.01)
    assert "rgb(255, 255, 255)" in drawing.find(f"{SVG}rect").get("style")
    assert struct.unpack(">II", png[16:24]) == (1500, 900)
    assert struct.unpack_from(">IIB", png, png.index(b"pHYs") + 4) == (round(300 / 0.0254), round(300 / 0.0254), 1)

    drawing = ElementTree.fromstring(*saved("heat_map", "Heat map", "SVG"))
    assert not drawing.findall(f".//{SVG}image")
    cells = drawing.findall(f".//{SVG}g[@class='hm']//{SVG}path")
    assert sum(path.get("d").count("M") for path in cells) == 2 * len(TOTALS)

    drawing = ElementTree.fromstring(*saved("surface", "Surface", "SVG"))
    assert not drawing.findall(f".//{SVG}image")
    shapes = drawing.findall(f".//{SVG}g[@class='shapelayer']//{SVG}path")
    assert sum("fill-opacity: 1" in shape.get("style") for shape in shapes) == 2 * 4 * 7
    assert "Total" in drawing.itertext()

    app.card("heat_map")
    app.choose("Export Heat map", "Image (SVG or PNG)…")
    page.get_by_label("Height (mm)").fill("1000")
    page.get_by_label("PNG resolution").select_option("600")
    expect(page.get_by_role("button", name="Save PNG")).to_be_disabled()
    page.keyboard.press("Escape")

    app.press("Export Heat map")
    numbers = app.download(page.get_by_role("menuitem", name="Numbers (TSV)")).read_text().splitlines()
    assert [float(line.split("\t")[-1]) for line in numbers[1:41]] == TOTALS

    archive = zipfile.ZipFile(io.BytesIO(app.download(page.get_by_role("button", name="gallery.zip")).read_bytes()))
    assert any(name.endswith("ro-crate-metadata.json") for name in archive.namelist())
    expect(page.get_by_text("strandline gallery --cells")).to_be_visible()


def test_users_text_stays_text(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    name = "<img src=x onerror=alert(1)><b>1E5 & %{x}"
    app.open_form("gallery")
    app.upload("cells", written(tmp_path, "4", name).path)
    expect(app.preview().locator("[data-preview-table] td").first).to_have_text(name)
    app.run()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.locator("[data-notice=first-cell]")).to_contain_text(name)
    expect(app.card("one_cell").locator("[data-control]")).to_have_text(["Doubled"])  # One cell leaves no choice.
    assert app.click_row("cells")["cell"] == name
    expect(app.card("one_cell").locator("g.xtick text")).to_have_css("font-feature-settings", '"calt" 0')
    expect(app.card("one_cell").locator("g.xtick")).to_contain_text(f"{name[:20]}…{name[-19:]}")
    expect(page.get_by_label("Current choice")).to_contain_text(name)
    expect(page.locator("img[src=x]")).to_have_count(0)
