"""Single sign-on in a browser, against a real provider that sometimes lies."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.test_interface_lab import PASSWORD, sign_in
from tests.server.harness import ok
from tests.server.provider import site_with_provider

pytestmark = pytest.mark.xdist_group("interface")


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with site_with_provider(tmp_path_factory.mktemp("sso")) as site:
        yield site


@pytest.fixture
def guest(visit, lab):
    app = visit(lab)
    yield app
    app.faults[:] = [fault for fault in app.faults if lab.provider.url not in fault]
    lab.provider.forged, lab.provider.signs_wrongly, lab.provider.down = None, False, False


def through_the_provider(app, subject, *, changing=None):
    app.press("Sign in with Example ID")
    expect(app.page.get_by_placeholder("sub")).to_be_visible()
    if changing:
        app.page.goto(re.sub(rf"\b{changing}=\w+", f"{changing}=another", app.page.url))
    app.page.get_by_placeholder("sub").fill(subject)
    app.press("Authorize")


def test_only_a_true_answer_signs_in_and_it_leads_to_the_page_that_was_asked_for(guest, lab):
    page, provider = guest.page, lab.provider
    provider.enrol("1815", "ada@example.org", name="Ada L")
    page.goto("/account")
    for changing, forged, wrong_key, logged in (
        ("state", None, False, "wrong or stale state"),
        ("nonce", None, False, "nonce"),
        (None, {"aud": "another-client"}, False, "aud"),
        (None, {"iss": "https://another.invalid"}, False, "iss"),
        (None, {"exp": 1}, False, "expired"),
        (None, {}, True, "signature"),
    ):
        provider.forged, provider.signs_wrongly = forged, wrong_key
        through_the_provider(guest, "1815", changing=changing)
        expect(page.get_by_role("alert")).to_contain_text("answer was not valid")
        assert logged in lab.output.splitlines()[-1]
        assert page.request.get("/api/v1/account").status == 401
    guest.check_accessibility()

    # Signed anew but unchanged, it passes: so each refusal above had only the one cause.
    provider.signs_wrongly = False
    page.goto("/account")
    through_the_provider(guest, "1815")
    expect(page.get_by_text("You sign in with Example ID as ada@example.org.")).to_be_visible()


def test_an_invited_person_needs_no_password_and_an_administrator_needs_no_provider(guest, lab):
    page = guest.page
    page.goto(ok(lab.admin.post("/accounts", json={"username": "guest"}))["link"])
    through_the_provider(guest, lab.provider.enrol("1920"))
    guest.choose("Account menu", "Sign out")

    link = ok(lab.admin.post("/accounts", json={"username": "chief", "admin": True}))["link"]
    body = {"secret": link.partition("#")[2], "password": PASSWORD}
    ok(lab.person().post("/session/password", json=body, headers={"Origin": lab.url}))
    lab.provider.down = True
    guest.press("Sign in with Example ID")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    sign_in(guest, "chief", PASSWORD)
    guest.choose("Account menu", "Administration")
    expect(page.get_by_role("row", name="guest")).to_contain_text("Single sign-on")

    page.goto(f"/sign-in#{body['secret']}")
    expect(page.get_by_role("alert")).to_contain_text("already used")
    guest.press("Go on as chief")
    expect(page.get_by_label("Account menu")).to_be_visible()
