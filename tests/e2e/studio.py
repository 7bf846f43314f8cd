"""The interface's own drawing code on an empty page, with no server.

`python -m tests.e2e.studio RESULT [FIGURE[?CONTROL=VALUE&...] ...]` makes pictures of figures.
"""

import argparse
import json
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qsl

from playwright.sync_api import sync_playwright

import strandline
from tests.e2e.pages import open_chromium
from tests.examples import result_of
from tests.print_checks import print_faults
from tests.support import ROOT, program, unavailable

COLUMN_MM, PAGE_MM, FONT_PT = 85, 180, 7
CARD_PIXELS = 620

_MODULES = ROOT / "frontend" / "node_modules"
_PAGE = """<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="studio.css">
<script type="importmap">{"imports": {"plotly.js-strict-dist-min": "data:text/javascript,export default Plotly"}}
</script>
<script src="plotly.js"></script><script type="module" src="studio.js"></script>
<body style="display: flex; flex-wrap: wrap; align-items: start; gap: 8px; margin: 0; background: #888">"""


class Studio:
    def __init__(self, page):
        self.page = page

    def _call(self, method, *arguments):
        return self.page.evaluate("([method, given]) => studio[method](...given)", [method, arguments])

    def clear(self):
        self._call("clear")

    def show(self, figure, width=CARD_PIXELS, scheme="light"):
        """Draws a Plotly figure as a result's page does. Gives (trace, number in it, x, y) of its marks."""
        return json.loads(self._call("show", figure.to_json(), width, scheme))

    def click(self, x, y):
        """The table or control, and the row or value, that a click there chooses. None if it chooses nothing."""
        # Plotly looks for the point under the mouse at most every 50 ms, and takes two quick clicks for a double.
        for _ in range(2):
            self.page.mouse.move(x, y)
            self.page.wait_for_timeout(160)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_timeout(60)
        return self.page.evaluate("studio.clicks.pop()")

    def print(self, figure, width_mm, **size):
        """The SVG's `markup`, `widthMm`, `heightMm` and `texts`."""
        return json.loads(self._call("print", figure.to_json(), {"widthMm": width_mm, "fontPt": FONT_PT, **size}))

    def png(self, figure, width_mm, dpi):
        return bytes(self._call("png", figure.to_json(), {"widthMm": width_mm, "fontPt": FONT_PT}, dpi))


@contextmanager
def open_studio(browser):
    vite = _MODULES / ".bin" / "vite"
    if not vite.exists():
        unavailable("the interface's packages are not installed: run make install")
    if "Liberation Sans" not in subprocess.check_output([program("fc-match"), "Arial"], text=True):
        unavailable("Liberation Sans, which has Arial's widths, is not installed")
    with tempfile.TemporaryDirectory() as folder, browser.new_context() as context:
        config = ROOT / "frontend" / "studio" / "vite.config.js"
        subprocess.run([program("node"), vite, "build", "--config", config, "--outDir", folder], check=True)
        Path(folder, "index.html").write_text(_PAGE)
        Path(folder, "plotly.js").symlink_to(_MODULES / "plotly.js-strict-dist-min" / "plotly-strict.min.js")
        with _served(folder) as address:
            page = context.new_page()
            page.set_viewport_size({"width": 2 * CARD_PIXELS + 8, "height": 1600})
            page.goto(address)
            yield Studio(page)


@contextmanager
def _served(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def main():
    parser = argparse.ArgumentParser(description="Pictures of figures: light, dark, and printed at 85 and 180 mm.")
    parser.add_argument("result", help="A result's folder, or an analysis, whose example is then run.")
    parser.add_argument("figures", nargs="*", help="Such as karyogram or 'karyogram?cell=c1'. By default all.")
    parser.add_argument("--out", type=Path, required=True, help="The folder for the pictures.")
    parser.add_argument("--manual", type=float, metavar="MM", help="Save each as printed at this width, at 150 dpi.")
    given = parser.parse_args()
    result = strandline.open_result(given.result) if Path(given.result).is_dir() else result_of(given.result)
    given.out.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright, open_studio(open_chromium(playwright)) as studio:
        for name, _, controls in (wanted.partition("?") for wanted in given.figures or result.figures):
            figure, path = result.figure(name, **dict(parse_qsl(controls))), given.out / f"{result.analysis}-{name}.png"
            if given.manual:
                path.write_bytes(studio.png(figure, given.manual, 150))
            else:
                _contact_sheet(studio, figure, path)
            print(path)


def _contact_sheet(studio, figure, path):
    studio.clear()
    for scheme in ("light", "dark"):
        studio.show(figure, scheme=scheme)
    for width in (COLUMN_MM, PAGE_MM):
        for fault in print_faults(figure, studio.print(figure, width)):
            print(f"{width} mm: {fault}")
    studio.page.locator("body").screenshot(path=path)


if __name__ == "__main__":
    main()
