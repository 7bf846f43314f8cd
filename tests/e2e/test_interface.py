"""The home page, the manual and the API's types, with the real catalog."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from strandline import catalog
from tests.server.harness import ok
from tests.support import ROOT, program, unavailable

pytestmark = pytest.mark.xdist_group("interface")


def test_the_interface_has_the_current_api_types():
    """If this fails, run: npm --prefix frontend run api-types"""
    generator = ROOT / "frontend" / "node_modules" / ".bin" / "openapi-typescript"
    if not generator.exists():
        unavailable("the interface's packages are not installed: run make install")
    schema = subprocess.check_output([sys.executable, "-m", "strandline.server.openapi", "--generic"])
    types = subprocess.check_output([program("node"), generator], input=schema).decode()
    assert types.splitlines() == (ROOT / "frontend" / "src" / "api" / "schema.d.ts").read_text().splitlines()


def test_the_home_page_asks_each_question_and_runs_an_example(app):
    for analysis in catalog.analyses():
        expect(app.page.locator(f"[data-analysis={analysis.name}]")).to_contain_text(analysis.question)
    app.check_accessibility()
    app.page.reload()
    expect(app.page.get_by_label("Account menu")).to_be_visible()
    app.page.keyboard.press("Tab")
    expect(app.page.get_by_role("button", name="Skip to the content")).to_be_in_viewport()

    run = app.person.run(app.try_example("haplotypes"))
    assert app.headline("people") == f"{run['summary']['people']:,}"


def test_the_manual_is_in_the_app_and_each_form_links_to_its_page(app):
    page = app.page
    app.press("Manual", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("Using Strandline in the browser")
    expect(page.locator("article img")).to_have_js_property("complete", True)
    assert page.locator("article img").evaluate("image => image.naturalWidth") > 0
    app.check_accessibility()
    listed = page.get_by_label("Manual pages").get_by_role("link").evaluate_all("links => links.map((a) => a.pathname)")
    assert {f"/manual/analyses/{name}" for name in catalog.NAMES} <= set(listed)
    page.locator("article").get_by_role("link", name="architecture").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Architecture")

    page.get_by_label("Find a word").fill("RAGGED-row")
    expect(page.get_by_label("Manual pages").get_by_role("link", name="Architecture")).to_have_count(0)
    page.get_by_label("Manual pages").get_by_role("link", name="Tables").click()
    expect(page.locator("article").get_by_text("ragged-row").first).to_be_in_viewport()
    assert set(page.evaluate("[...CSS.highlights.get('found')].map(String)")) == {"ragged-row"}
    page.goto("/manual/browser#keyboard")
    expect(page.get_by_role("heading", name="Keyboard")).to_be_in_viewport()

    link = app.open_form("haplotypes").get_by_role("link", name="Read the manual")
    expect(link).to_have_attribute("href", "/manual/analyses/haplotypes")
    page.goto("/no/such/page")
    expect(page.get_by_text("There is no such page")).to_be_visible()


def test_a_narrow_window_hides_no_button_and_no_page_of_the_manual(newcomer):
    app, page = newcomer, newcomer.page
    page.set_viewport_size({"width": 390, "height": 800})
    ok(app.person.delete(f"/files/{app.person.upload('a_file_with_a_long_name_' * 3)['id']}"))
    app.person.upload("kept")
    for link, button in (("Files", "Actions for kept"), ("Trash", "Restore")):
        app.press(link, "link")
        expect(page.locator("tbody").get_by_role("button", name=button)).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    app.press("Manual", "link")
    app.press("Contents")
    page.get_by_label("Manual pages").get_by_role("link", name="Error and notice codes").click()
    expect(page.get_by_role("heading", name="Error and notice codes")).to_be_in_viewport()


def test_the_checks_of_every_browser_test_can_fail(newcomer):
    page = newcomer.page
    page.evaluate("document.body.append(document.createElement('button'))")
    with pytest.raises(AssertionError, match="button-name"):
        newcomer.check_accessibility()
    with page.context.expect_event("weberror"):
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), { text: '1' }))")
    with pytest.raises(AssertionError, match="content policy"):
        newcomer.check_conduct()
    newcomer.faults.clear()
