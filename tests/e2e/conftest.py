"""A real server and a real browser. `app` is a signed-in page; its helpers are in pages.py."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.e2e.pages import PATIENCE, App, open_chromium
from tests.e2e.studio import open_studio
from tests.server.harness import Site
from tests.support import ROOT, unavailable

LAPTOP = {"viewport": {"width": 1366, "height": 800}, "locale": "en-GB", "reduced_motion": "reduce"}


@pytest.fixture(scope="session")
def browser():
    if not (ROOT / "frontend" / "dist" / "index.html").exists():
        unavailable("the web interface is not built: run make install")
    with sync_playwright() as playwright:
        yield open_chromium(playwright)


@pytest.fixture(scope="session")
def studio(browser):
    with open_studio(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    """`site.admin` calls its API as the person whom `app` is signed in as."""
    with Site(tmp_path_factory.mktemp("site"), toys=False) as running:
        yield running.start()


@pytest.fixture
def visit(browser):
    """Opens a site in a new browser profile, signed in as `person` if one is given."""
    with ExitStack() as cleanup:

        def open_site(site, person=None):
            context = browser.new_context(base_url=site.url, **LAPTOP)
            cleanup.callback(context.close)
            context.set_default_timeout(PATIENCE)
            app = App(context.new_page(), site)
            cleanup.callback(app.check_conduct)
            return app.sign_in(person) if person else app

        yield open_site


@pytest.fixture
def app(visit, site):
    return visit(site, site.admin)


@pytest.fixture(scope="session")
def toy_site(browser, tmp_path_factory):
    """A server whose analyses take no time, for the tests of the pages themselves."""
    shelf = tmp_path_factory.mktemp("shelf")
    with Site(tmp_path_factory.mktemp("toy-site"), slots=1, import_folders=str(shelf)) as running:
        # The server must be the code under test, even where that is found by PYTHONPATH.
        paths = [str(Path(__file__).parent / "toys"), os.environ.get("PYTHONPATH")]
        running.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        running.shelf = shelf
        yield running.start()


@pytest.fixture
def newcomer(visit, toy_site):
    """A page of the toy server, signed in as someone who has nothing there yet."""
    return visit(toy_site, toy_site.person())
