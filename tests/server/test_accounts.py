import re
import secrets
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from strandline.server.accounts import throttle
from strandline.server.accounts.models import Credential
from strandline.server.database import now
from strandline.server.problems import RefusedError
from tests.server.harness import Caller, ok, refused

PASSWORD = "correct horse battery"


def browser(site):
    caller = Caller(site.url)
    caller.headers["Sec-Fetch-Site"] = "same-origin"
    return caller


def secret_of(link):
    return {"secret": link.partition("#")[2]}


@pytest.fixture
def invited(site):
    """A signed-in browser of someone who has just accepted an invitation."""
    invitation = ok(site.admin.post("/accounts", json={"username": f"Rosalind.{secrets.token_hex(3)}"}), 201)
    assert invitation["link"].startswith(f"{site.url}/set-password#")
    caller, link = browser(site), secret_of(invitation["link"])
    assert ok(caller.post("/session/invitation", json=link))["id"] == invitation["account"]["id"]
    refused(caller.post("/session/link", json=link), 401, "bad-link")
    refused(caller.post("/session/password", json=link | {"password": "short"}), 422, "short-password")
    ok(caller.post("/session/password", json=link | {"password": PASSWORD}))
    refused(caller.post("/session/password", json=link | {"password": PASSWORD}), 401, "bad-link")
    return caller


def sign_in(site, username, password=PASSWORD, caller=None):
    return (caller or browser(site)).post("/session", json={"username": username, "password": password})


def test_the_printed_link_signs_in_once(site):
    link = secret_of(re.search(r"http://\S+#\S+", site.output)[0])
    caller = browser(site)
    response = caller.post("/session/link", json=link)
    assert ok(response)["admin"]
    assert {"httponly", "samesite=lax"} <= set(response.headers["Set-Cookie"].lower().split("; "))
    refused(browser(site).post("/session/link", json=link), 401, "bad-link")

    copy = browser(site)
    copy.cookies = dict(caller.cookies)
    ok(copy.get("/account"))
    ok(caller.delete("/session"))
    refused(copy.get("/account"), 401, "not-signed-in")


def test_a_cookie_changes_nothing_from_another_origin(site, invited):
    del invited.headers["Sec-Fetch-Site"]
    for headers in ({}, {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site", "Origin": site.url}):
        refused(invited.post("/projects", json={"name": "Forged"}, headers=headers), 403, "wrong-origin")
    ok(invited.post("/projects", json={"name": "Meant"}, headers={"Origin": site.url}))


def test_changing_the_password_signs_other_browsers_out(site, invited):
    username, other = invited.me["username"], browser(site)
    ok(sign_in(site, f" {username.upper()}", caller=other))
    problem = refused(invited.put("/account/password", json={"password": "another password"}), 403, "wrong-password")
    assert problem["message"] == "The current password is wrong."
    ok(invited.put("/account/password", json={"current": PASSWORD, "password": "another password"}))
    ok(invited.get("/account"))
    refused(other.get("/account"), 401, "not-signed-in")
    refused(sign_in(site, username), 401, "wrong-password")


def test_a_reset_ends_the_password_sessions_and_tokens(site, invited):
    me, script = invited.me, Caller(site.url, ok(invited.post("/tokens", json={"name": "Script"}))["token"])
    link = ok(site.admin.post(f"/accounts/{me['id']}/reset"))["link"]
    assert invited.get("/account").status_code == script.get("/account").status_code == 401
    refused(sign_in(site, me["username"]), 401, "wrong-password")
    assert ok(invited.post("/session/password", json=secret_of(link) | {"password": "a fresh password"})) == me


def test_deactivation_shuts_someone_out_and_stops_their_runs(site, invited):
    me = invited.me
    site.hold(invited, 7001)
    site.started(7001)
    ok(site.admin.patch(f"/accounts/{me['id']}", json={"active": False}))
    refused(invited.get("/account"), 401, "not-signed-in")
    refused(sign_in(site, me["username"]), 401, "wrong-password")
    assert me["id"] not in {person["id"] for person in ok(site.admin.get("/people"))}
    ok(site.admin.patch(f"/accounts/{me['id']}", json={"active": True}))
    ok(sign_in(site, me["username"], caller=invited))
    invited.when(ok(invited.get("/runs"))["items"][0]["id"], "cancelled")


def test_admins_cannot_lock_themselves_out(site):
    me = site.admin.me
    for change in ({"admin": False}, {"active": False}):
        refused(site.admin.patch(f"/accounts/{me['id']}", json=change), 409, "own-account")
    refused(site.admin.post("/accounts", json={"username": me["username"].upper()}), 409, "username-taken")
    refused(site.admin.post("/accounts", json={"username": "two words"}), 422, "bad-username")


def test_guessing_is_throttled_even_for_the_right_password(site, invited):
    username = invited.me["username"]
    for _ in range(throttle.TRIES_PER_NAME_AND_ADDRESS):
        refused(sign_in(site, username, "wrong"), 401, "wrong-password")
    response = sign_in(site, username)
    refused(response, 429, "too-many-tries")
    assert 0 < int(response.headers["Retry-After"]) <= throttle.WINDOW_SECONDS


@pytest.mark.parametrize(
    ("who", "most"),
    [
        (lambda n: (f"name{n}", "here"), throttle.TRIES_PER_ADDRESS),
        (lambda n: ("ada", f"{n}"), throttle.TRIES_PER_NAME),
    ],
)
def test_spreading_guesses_is_throttled_for_a_while(who, most, monkeypatch):
    limiter = throttle.Throttle()
    for number in range(most):
        limiter.count(*who(number))
    with pytest.raises(RefusedError):
        limiter.count(*who(most))
    limiter.count("someone else", "elsewhere")
    monkeypatch.setattr(throttle, "WINDOW_SECONDS", 0)
    limiter.count(*who(most))


def test_tokens_are_named_revocable_expiring_and_not_stored(site, ada):
    kept, expiring = (ok(ada.post("/tokens", json={"name": name, "days": 1}), 201) for name in ("Kept", "Expiring"))
    assert Caller(site.url, kept["token"]).me == ada.me
    listed = {token["name"]: token for token in ok(ada.get("/tokens"))}
    assert (bool(listed["Kept"]["last_used"]), listed["Expiring"]["last_used"]) == (True, None)
    with site.lab.transaction() as db:
        assert kept["token"] not in str([listed, db.execute(select(Credential.__table__)).all(), site.output])
        db.execute(update(Credential).filter_by(id=expiring["id"]).values(expires=now() - timedelta(seconds=1)))
    ok(ada.delete(f"/tokens/{kept['id']}"))
    for token in (kept, expiring):
        refused(Caller(site.url, token["token"]).get("/account"), 401, "not-signed-in")


def test_what_a_token_makes_does_not_outlast_it(site):
    def made_by(caller, **lifetime):
        token = ok(caller.post("/tokens", json={"name": "Script", **lifetime}))
        return token, Caller(site.url, token["token"])

    admin = site.person(admin=True)
    parent, as_parent = made_by(admin, days=30)
    child, as_child = made_by(as_parent)
    grandchild, as_grandchild = made_by(as_child, days=31)
    assert parent["expires"] == child["expires"] == grandchild["expires"]
    refused(as_child.post("/accounts", json={"username": "mole", "admin": True}), 403, "expiring-token")
    refused(as_child.post(f"/accounts/{site.person().me['id']}/reset"), 403, "expiring-token")
    refused(as_child.put("/account/password", json={"password": PASSWORD}), 403, "expiring-token")
    ok(admin.delete(f"/tokens/{parent['id']}"))
    refused(as_grandchild.get("/account"), 401, "not-signed-in")
    assert len(ok(admin.get("/tokens"))) == 1


def test_commands_make_an_admin_and_a_token_beside_a_running_server(site):
    link = site.command("admin", "create", "Barbara", "--name", "Barbara M").stdout.strip()
    assert link.startswith(site.url)
    me = ok(browser(site).post("/session/password", json=secret_of(link) | {"password": PASSWORD}))
    assert (me["username"], me["name"], me["admin"]) == ("barbara", "Barbara M", True)
    (token,) = site.command("token", "create", "--user", "barbara").stdout.splitlines()
    assert Caller(site.url, token).me == me
