"""Strandline's pages, used as a person uses them. Inputs, parameters, figures and tables go by their declared names."""

import re
from pathlib import Path

from playwright.sync_api import expect

from strandline.server.accounts import credentials, people
from tests.support import ROOT, program

PATIENCE = 90_000
RUN_PATIENCE = 600_000  # The first run of an analysis compiles it.

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# With no graphics card, an emulated one would draw every frame of every spinner. WebGL works all the same.
THRIFTY = ["--disable-gpu-compositing", "--disable-gpu-rasterization"]

expect.set_options(timeout=PATIENCE)

_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
  reportError(new Error(`The content policy's ${violatedDirective} blocked ${blockedURI}`)));
"""

_AS_JSON = """plot => JSON.parse(JSON.stringify({ data: plot.data, layout: plot.layout },
  (key, value) => key === "template" ? undefined : ArrayBuffer.isView(value) ? [...value] : value))"""

_PLACE_OF_POINT = """(plot, [number, point]) => {
  const [trace, drawn] = [plot._fullData[number], plot.calcdata[number]];
  const [across, up] = [trace.xaxis, trace.yaxis].map((id) => plot._fullLayout[`${id[0]}axis${id.slice(1)}`]);
  const middle = (axis, one, other) => axis._offset + (axis.c2p(one) + axis.c2p(other)) / 2;
  if (trace.type === "heatmap") {
    const [[row, column], { x, y }] = [point, drawn[0]];
    return { x: middle(across, x[column], x[column + 1]), y: middle(up, y[row], y[row + 1]) };
  }
  if (trace.type === "bar") {
    const { p0, p1, s0, s1 } = drawn[point];
    const [x, y] = trace.orientation === "h" ? [[s0, s1], [p0, p1]] : [[p0, p1], [s0, s1]];
    return { x: middle(across, ...x), y: middle(up, ...y) };
  }
  return { x: across._offset + across.d2p(trace.x[point]), y: up._offset + up.d2p(trace.y[point]) };
}"""

_SERIOUS_FAULTS = """async (rules) => {
  document.getAnimations().forEach((change) => change instanceof CSSTransition && change.finish());
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, runOnly: rules ?? undefined });
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact)).flatMap(({ id, nodes }) =>
    nodes.slice(0, 3).map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`));
}"""

_ROWS = """table => {
  const columns = [...table.querySelectorAll("th")].map((head) => head.dataset.column);
  return [...table.querySelectorAll("[data-page] tr")].map((row) =>
    Object.fromEntries(columns.map((column, at) => [column, row.cells[at].title])));
}"""


def open_chromium(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"), args=QUIET + THRIFTY)


class App:
    """`page` is Playwright's own, for whatever these helpers lack."""

    def __init__(self, page, site):
        self.page = page
        self.site = site
        self.person = None
        self.faults = []
        page.context.add_init_script(_REPORT_VIOLATIONS)
        page.context.on("weberror", lambda thrown: self.faults.append(thrown.error.stack or thrown.error.message))
        page.context.on("request", self._watch)

    def _watch(self, request):
        if not request.url.startswith((f"{self.site.url}/", "data:", "blob:")):
            self.faults.append(f"A request left the server: {request.url}")

    def check_conduct(self):
        assert not self.faults, "\n".join(self.faults)

    def sign_in(self, person):
        self.person = person
        with self.site.lab.transaction() as db:
            link = credentials.issue_link(db, people.named(db, person.me["username"]), "sign-in", self.site.url)
        self.page.goto(link)
        expect(self.page.get_by_label("Account menu")).to_be_visible()
        return self

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def choose(self, menu, item):
        self.press(menu)
        self.press(item, "menuitem")

    def check_accessibility(self):
        """Fails on what axe rates serious or critical, in either colour scheme."""
        expect(self.page.locator("[aria-busy=true]:visible")).to_have_count(0)
        if self.page.evaluate("typeof axe") == "undefined":
            self.page.evaluate((ROOT / "frontend" / "node_modules" / "axe-core" / "axe.min.js").read_text())
        for scheme, rules in (("dark", ["color-contrast", "link-in-text-block"]), ("light", None)):
            self.page.emulate_media(color_scheme=scheme)
            expect(self.page.locator("html")).to_have_attribute("data-mantine-color-scheme", scheme)
            faults = self.page.evaluate(_SERIOUS_FAULTS, rules)
            assert not faults, "\n".join([f"{self.page.url} ({scheme})", *faults])

    def download(self, click):
        """The file that a click on this locator saves."""
        with self.page.expect_download() as started:
            click.click()
        return Path(started.value.path())

    def screenshot(self, path, *, dark=False, whole=True):
        """With `whole`, the window grows to the page's height, so that every figure is drawn."""
        window = self.page.viewport_size
        self.page.emulate_media(color_scheme="dark" if dark else "light")
        for _ in range(2 if whole else 0):
            height = self.page.evaluate("document.body.scrollHeight")
            self.page.set_viewport_size(window | {"height": max(height, window["height"])})
            expect(self.page.locator("[data-state=loading], [aria-busy=true]:visible")).to_have_count(0)
        self.page.screenshot(path=path, animations="disabled")
        self.page.set_viewport_size(window)

    # A form

    def open_form(self, analysis):
        self.page.goto(f"/analyses/{analysis}")
        return self.preview()

    def _input(self, name):
        field = self.page.locator(f"[data-input={name}]")
        expect(self.page.locator("[data-form]")).to_be_visible()
        if not field.count():
            self.page.locator("[data-more-inputs]").click()
        return field

    def upload(self, name, *paths):
        """Give files, or one folder, to an input, and wait for them to arrive."""
        field = self._input(name)
        chooser = field.locator("[data-folder]" if Path(paths[0]).is_dir() else "[data-files]")
        # A file that the project already has is looked up, and not sent again.
        with self.page.expect_request(re.compile("/uploads|/files")):
            chooser.set_input_files(list(paths))
        expect(field.locator("[data-uploading]")).to_have_count(0, timeout=RUN_PATIENCE)
        expect(field.locator("[data-source]").first).to_be_visible()

    def use_run(self, name, run_name):
        """Give an input an earlier run."""
        self._input(name).get_by_role("button", name="Earlier run").click()
        self.page.get_by_role("dialog").get_by_role("button", name=run_name, exact=True).first.click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def set(self, parameter, value):
        """Set a parameter to text, a number, a choice, a boolean or a list."""
        field = self.page.locator(f"[data-parameter={parameter}]").first
        if not field.count():
            self.page.locator("[data-fold][aria-expanded=false]").first.click()
        self._enter(field, value)

    def _enter(self, field, value):
        box = field.locator("input:not([type=hidden])").first
        if isinstance(value, bool):
            if box.is_checked() != value:
                box.press("Space")
        elif isinstance(value, list | tuple):
            for _ in range(field.locator(".mantine-Pill-root").count()):
                box.press("Backspace")
            for item in value:
                self._enter(field, str(item))
        elif box.get_attribute("readonly") is not None:
            box.locator("..").click()
            self.page.get_by_role("option", name=str(value), exact=True).click()
        else:
            box.fill(str(value))
            if field.locator(".mantine-Select-root").count():
                self.page.get_by_role("option", name=str(value), exact=True).click()
            else:
                box.press("Enter")
        box.blur()

    def add_step(self, analysis):
        self.page.locator(f"[data-step={analysis}]").get_by_role("checkbox").first.check()

    def preview(self):
        """The form's locator, once its preview is up to date."""
        form = self.page.locator("[data-form]")
        expect(form).to_have_attribute("aria-busy", "false", timeout=RUN_PATIENCE)
        return form

    def run(self):
        """Start the run and wait for its result. Gives the run's id."""
        problems = self.preview().get_by_role("alert")
        button = self.page.locator("[data-run]")
        assert button.is_enabled(), problems.all_inner_texts() or self.page.locator(".run-bar").inner_text()
        button.click()
        return self.wait_for_result()

    # A result

    def open_run(self, run_id):
        self.page.goto(f"/runs/{run_id}")
        return self.wait_for_result()

    def try_example(self, analysis):
        self.page.goto("/")
        self.page.locator(f"[data-analysis={analysis}]").get_by_role("button", name="Try the example").click()
        return self.wait_for_result()

    def wait_for_result(self):
        expect(self.page.locator("[data-run-state]")).to_be_visible()
        ended = self.page.locator("[data-result], [data-run-state=failed], [data-run-state=cancelled]")
        expect(ended).to_be_visible(timeout=RUN_PATIENCE)
        assert self.page.locator("[data-result]").count(), ended.inner_text()
        return re.search(r"/runs/([^/?#]+)", self.page.url)[1]

    def open_step(self, analysis):
        """Follow the link to a further step that the form started."""
        return self._go_on(self.page.locator(f"[data-later-runs] [data-analysis={analysis}] a").last)

    def continue_with(self, analysis):
        """Start a further step that needs nothing but this result."""
        return self._go_on(self.page.locator(f"[data-continue={analysis}]"))

    def _go_on(self, link):
        left = self.page.locator("[data-run-state]").element_handle()
        link.click()
        left.wait_for_element_state("hidden")
        return self.wait_for_result()

    def headline(self, name):
        return self.page.locator(f"[data-headline={name}] dd").inner_text()

    def _caught_up(self):
        """Wait until the page shows the choices that are in its address."""
        expect(self.page.locator("[data-result]")).to_have_attribute("data-choosing", "false")
        search = self.page.evaluate("location.search")
        expect(self.page.locator("[data-run-state]")).to_have_attribute("data-search", search)

    def card(self, figure):
        """A figure's card, scrolled into view and drawn."""
        self._caught_up()
        card = self.page.locator(f"[data-figure={figure}]")
        expect(card).to_be_visible()

        # Figures above may still be growing, which pushes this one away.
        for _ in range(PATIENCE // 200):
            card.evaluate("card => card.scrollIntoView()")
            if card.get_attribute("data-state") != "loading":
                break
            self.page.wait_for_timeout(200)
        assert card.get_attribute("data-state") == "ready", card.inner_text()
        return card

    def figure(self, name):
        """`data` and `layout` as they are plotted, with arrays as lists and NaN as None."""
        return self.card(name).locator(".js-plotly-plot").evaluate(_AS_JSON)

    def click_point(self, figure, trace, point):
        """Click a marker or a bar by its number in its trace, or a heat map's cell by (row, column)."""
        plot = self.card(figure).locator(".js-plotly-plot")
        place = plot.evaluate(_PLACE_OF_POINT, [trace, point])
        plot.evaluate("(plot, y) => scrollBy(0, plot.getBoundingClientRect().top + y - innerHeight / 2)", place["y"])
        expect(self.page.locator("[data-state=loading]").first).not_to_be_in_viewport()
        before, corner = self.page.url, plot.bounding_box()
        # Plotly looks for the point under the mouse at most every 50 ms, and a click takes the last one found.
        for _ in range(2):
            self.page.mouse.move(corner["x"] + place["x"], corner["y"] + place["y"])
            self.page.wait_for_timeout(200)
        expect(plot.locator(".cursor-pointer.nsewdrag, .hovertext").first).to_be_attached()
        self.page.mouse.down()
        self.page.mouse.up()
        expect(self.page).not_to_have_url(before)

    def set_control(self, figure, control, value):
        self._enter(self.card(figure).locator(f"[data-control={control}]"), value)
        self._caught_up()

    def table(self, name, search=None):
        """The rows on the table's page, each a dictionary of the cells' exact text."""
        self._caught_up()
        self.page.locator(f"[data-table-tab={name}]").click()
        self._caught_up()
        table = self.page.locator(f"[data-table={name}]")
        if search is not None:
            table.get_by_role("searchbox").fill(search)
            expect(table).to_have_attribute("data-searched", search)
        expect(table).to_have_attribute("aria-busy", "false")
        return table.evaluate(_ROWS)

    def click_row(self, table, number=0, search=None):
        """Click a row of the table's page, after a search if one is given. Gives that row."""
        cells = self.table(table, search)[number]
        row = self.page.locator(f"[data-table={table}] [data-page] tr").nth(number)
        row.locator("td").first.click()
        expect(row).to_have_attribute("aria-current", "true")
        self._caught_up()
        return cells

    def genome_browser(self):
        """The genome browser, in view. Its `data-locus` attribute is what it shows, such as ``chr:1-301``."""
        self.page.locator("#genome").scroll_into_view_if_needed()
        view = self.page.locator(".genome[data-locus]")
        expect(view).to_be_visible()
        return view
