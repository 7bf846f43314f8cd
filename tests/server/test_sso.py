"""Who gets which account through the sign-in provider. tests/e2e/test_sso.py has the browser and the forgeries."""

import pytest

from tests.server.harness import ok, refused
from tests.server.provider import site_with_provider
from tests.server.test_accounts import PASSWORD, browser, secret_of

pytestmark = pytest.mark.xdist_group("sso")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with site_with_provider(tmp_path_factory.mktemp("sso")) as site:
        yield site


def arrive(lab, subject, caller=None, **visit):
    """The account that the subject gets, or the code of the refusal."""
    caller = caller or browser(lab)
    page = ok(caller.post("/session/sso", json=visit))["url"]
    ended = caller.get(caller.post(page, data={"sub": subject}).headers["Location"]).headers["Location"]
    assert ended.startswith(f"{lab.url}/")
    return ended.partition("refused=")[2] or caller.me


def invite(lab, username, **more):
    invitation = ok(lab.admin.post("/accounts", json={"username": username, **more}))
    return invitation["account"]["id"], secret_of(invitation["link"])["secret"]


def test_it_is_off_unless_it_is_set_up(site):
    assert ok(browser(site).get("/session/sso")) == {"name": None}
    refused(browser(site).post("/session/sso", json={}), 404, "not-found")


def test_only_a_verified_address_at_a_listed_domain_or_a_listed_group_joins(lab):
    enrol = lab.provider.enrol
    joined = arrive(lab, enrol("s1", "Ada@example.org", name="Ada L"), back_to="//elsewhere.invalid")
    assert (joined["username"], joined["name"], joined["admin"]) == ("ada@example.org", "Ada L", False)
    assert arrive(lab, enrol("s2", groups=["genomics"], preferred_username="admin"))["username"].startswith("person-")
    for stranger in (
        enrol("s3", "eve@example.org", verified=False),
        enrol("s4", "eve@notexample.org"),
        enrol("s5", "eve@example.org.invalid", groups="genomics-guests"),
    ):
        assert arrive(lab, stranger) == "sso-not-admitted"
    assert arrive(lab, enrol("s2", groups=[])) == "sso-not-admitted"


def test_an_account_goes_by_subject_and_never_by_name(lab):
    first = arrive(lab, lab.provider.enrol("t1", "ben@example.org"))
    assert arrive(lab, lab.provider.enrol("t1", "renamed@example.org"))["id"] == first["id"]
    assert arrive(lab, lab.provider.enrol("t2", "ben@example.org")) == "sso-name-taken"
    invite(lab, "chief@example.org", admin=True)
    assert arrive(lab, lab.provider.enrol("t3", "chief@example.org")) == "sso-name-taken"


def test_an_invitation_is_taken_once_by_its_link_or_its_verified_address(lab):
    enrol = lab.provider.enrol
    (by_link, secret), (by_address, _) = invite(lab, "guest"), invite(lab, "visitor", email="V@far.invalid")
    assert arrive(lab, enrol("u1"), invitation=secret)["id"] == arrive(lab, "u1")["id"] == by_link
    assert arrive(lab, enrol("u2"), invitation=secret) == "bad-link"
    assert arrive(lab, enrol("u3", "v@far.invalid", verified=False)) == "sso-not-admitted"
    assert arrive(lab, enrol("u4", "v@far.invalid"))["id"] == by_address
    assert arrive(lab, enrol("u5", "v@far.invalid")) == "sso-not-admitted"


def test_deactivation_and_a_reset_hold_although_the_domain_is_listed(lab):
    me = arrive(lab, lab.provider.enrol("v1", "cy@example.org"))
    ok(lab.admin.patch(f"/accounts/{me['id']}", json={"active": False}))
    assert arrive(lab, "v1", invitation=invite(lab, "x")[1]) == "sso-taken"
    assert arrive(lab, "v1") == "sso-not-admitted"
    ok(lab.admin.patch(f"/accounts/{me['id']}", json={"active": True}))
    assert arrive(lab, "v1")["id"] == me["id"]
    link = ok(lab.admin.post(f"/accounts/{me['id']}/reset"))["link"]
    assert arrive(lab, "v1") == "sso-not-admitted"
    assert arrive(lab, "v1", invitation=secret_of(link)["secret"])["id"] == me["id"]


def test_someone_with_a_password_connects_their_account_from_a_browser_only(lab):
    caller, (own, secret) = browser(lab), invite(lab, "dee")
    ok(caller.post("/session/password", json={"secret": secret, "password": PASSWORD}))
    script = lab.person()
    script.headers["Sec-Fetch-Site"] = "same-origin"
    refused(script.post("/session/sso", json={"connect": True}), 401, "not-signed-in")

    arrive(lab, lab.provider.enrol("w1", "busy@example.org"), busy := browser(lab))
    busy.upload("theirs.txt")
    assert arrive(lab, "w1", caller, connect=True) == "sso-taken"
    assert arrive(lab, lab.provider.enrol("w2", "dee@example.org"))["id"] != own
    assert arrive(lab, "w2", caller, connect=True)["identity"] == "dee@example.org"
    assert arrive(lab, "w2")["id"] == own
