"""Signing in, sharing, files, the trash and administration."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.harness import Caller, ok
from tests.support import written

pytestmark = pytest.mark.xdist_group("interface")

PASSWORD = "a walk along the shore"


def secret_shown(app):
    secret = app.page.get_by_role("dialog").locator("pre").inner_text()
    app.page.keyboard.press("Escape")
    expect(app.page.get_by_role("dialog")).to_have_count(0)
    return secret


def confirm(app, verb):
    app.page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()


def sign_in(app, username, password):
    app.page.get_by_label("User name").fill(username)
    app.page.locator("[name=password]").fill(password)
    app.page.keyboard.press("Enter")


def choose_password(app, link, again=PASSWORD):
    app.page.goto(link)
    app.page.locator("[name=password]").fill(PASSWORD)
    app.page.locator("[name=again]").fill(again)
    app.press("Save and sign in")


def test_from_invitation_to_deactivation(visit, toy_site):
    admin, guest = visit(toy_site, toy_site.admin), visit(toy_site)
    admin.choose("Account menu", "Administration")
    expect(admin.page.get_by_role("cell", name="0 of 1")).to_be_visible()
    admin.page.get_by_label("User name").fill("invited")
    admin.press("Invite")
    link = secret_shown(admin)
    admin.page.get_by_label("User name").fill("no good")
    admin.press("Invite")
    expect(admin.page.get_by_role("alert")).to_contain_text("A user name is")
    expect(admin.page.get_by_label("User name")).to_have_value("no good")
    admin.check_accessibility()

    choose_password(guest, link, again="something else")
    expect(guest.page.get_by_role("alert")).to_contain_text("The two passwords differ.")
    guest.check_accessibility()
    choose_password(guest, link)
    guest.choose("Account menu", "Sign out")
    expect(guest.page.get_by_role("heading", name="Sign in")).to_be_visible()

    # Signing in leads to the page that was asked for.
    guest.page.goto("/account")
    sign_in(guest, "invited", "a wrong one")
    expect(guest.page.get_by_role("alert")).to_contain_text("The user name or the password is wrong.")
    guest.check_accessibility()
    sign_in(guest, "invited", PASSWORD)
    guest.page.get_by_label("What is it for?").fill("Nightly")
    guest.press("Make a token")
    script = Caller(toy_site.url, secret_shown(guest))
    assert script.me["username"] == "invited"
    guest.check_accessibility()
    guest.press("Revoke…")
    confirm(guest, "Revoke")
    expect(guest.page.get_by_text("You have no tokens.")).to_be_visible()
    assert script.get("/account").status_code == 401
    for field, text in {"current": PASSWORD, "password": PASSWORD.upper(), "again": PASSWORD.upper()}.items():
        guest.page.locator(f"[name={field}]").fill(text)
    guest.press("Save the password")
    expect(guest.page.get_by_text("Your password is saved.")).to_be_visible()

    admin.choose("Actions for invited", "Reset the password…")
    confirm(admin, "Reset")
    link = secret_shown(admin)
    guest.press("Runs", "link")
    expect(guest.page.get_by_role("heading", name="Sign in")).to_be_visible()
    choose_password(guest, link)
    expect(guest.page.get_by_label("Account menu")).to_be_visible()
    guest.page.goto(link)
    expect(guest.page.get_by_role("alert")).to_be_visible()

    row = admin.page.get_by_role("row", name="invited")
    for typed, shown in (("2.5", "0 B of 2.5 GB"), ("", "0 B")):
        admin.choose("Actions for invited", "Set the quota…")
        admin.page.get_by_label("Gigabytes").fill(typed)
        confirm(admin, "Save")
        expect(row.get_by_role("cell").nth(3)).to_have_text(shown)
    admin.choose("Actions for invited", "Make an administrator…")
    confirm(admin, "Promote")
    expect(row).to_contain_text("Administrator")
    admin.choose("Actions for invited", "Make an ordinary member")
    expect(row).to_contain_text("Member")

    admin.choose("Actions for invited", "Deactivate…")
    confirm(admin, "Deactivate")
    expect(row).to_contain_text("Deactivated")


def test_a_viewer_sees_a_shared_project_but_cannot_change_it(newcomer, visit, toy_site, tmp_path):
    owner, colleague = newcomer, toy_site.person()
    owner.page.get_by_role("button", name="Project:").click()
    owner.press("New project…", "menuitem")
    owner.page.get_by_role("dialog").get_by_label("Name").fill("Cold shock")
    owner.page.keyboard.press("Enter")
    expect(owner.page.get_by_role("heading", level=1)).to_have_text("Cold shock")
    owner.page.get_by_label("Share with").select_option(colleague.me["id"])
    owner.press("Add")
    expect(owner.page.get_by_label(f"Role of {colleague.me['name']}")).to_have_value("viewer")
    owner.check_accessibility()
    owner.press("Files", "link")
    owner.page.locator("[data-files]").set_input_files(written(tmp_path, "1", "shared.txt").path)
    expect(owner.page.get_by_role("cell", name="shared.txt", exact=True)).to_be_visible()

    viewer = visit(toy_site, colleague)
    viewer.page.get_by_role("button", name="Project:").click()
    viewer.press("Cold shock", "menuitem")
    viewer.press("Files", "link")
    viewer.press("Actions for shared.txt")
    expect(viewer.page.get_by_role("menuitem")).to_have_text(["Download", "Copy…"])
    assert viewer.download(viewer.page.get_by_role("menuitem").first).read_text() == "1"
    expect(viewer.page.locator(".dropzone")).to_have_count(0)
    viewer.press("Analyses", "link")
    viewer.page.get_by_role("button", name="Try the example").first.click()
    expect(viewer.page.get_by_role("button", name="Project:")).to_contain_text(colleague.me["name"])


def test_an_owner_moves_a_run_changes_the_members_and_deletes_the_project(newcomer, toy_site):
    app, page, colleague = newcomer, newcomer.page, toy_site.person()
    project, other = ok(app.person.post("/projects", json={"name": "Heat shock"}))["id"], colleague.me
    ok(app.person.put(f"/projects/{project}/members/{other['id']}", json={"role": "viewer"}))
    run = app.person.start()
    page.goto("/runs")
    app.press("Actions for Drill")
    app.check_accessibility()
    app.press("Move…", "menuitem")
    confirm(app, "Move")
    expect(page.get_by_text("Moved “Drill” to Heat shock.")).to_be_visible()
    assert colleague.run(run)["project"] == project

    page.get_by_role("button", name="Project:").click()
    app.press("Heat shock", "menuitem")
    app.choose("Project: Heat shock", "Members and settings")
    page.get_by_label(f"Role of {app.person.me['name']}").select_option("viewer")
    confirm(app, "Step down")
    expect(page.get_by_role("dialog")).to_contain_text("A project needs an owner")
    app.check_accessibility()
    confirm(app, "Go back")
    role = page.get_by_label(f"Role of {other['name']}")
    role.select_option("editor")
    confirm(app, "Change the role")
    expect(role).to_have_value("editor")
    app.press("Remove…")
    confirm(app, "Remove")
    expect(role).to_have_count(0)
    assert colleague.get(f"/runs/{run}").status_code == 404

    app.press("Delete this project…")
    confirm(app, "Delete")
    expect(page.get_by_text("Personal project")).to_be_visible()
    page.goto(f"/runs/{run}")
    expect(page.get_by_text("There is no such run")).to_be_visible()
    app.choose("Account menu", "Trash")
    page.get_by_role("row", name="Heat shock").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    assert app.person.run(run)["project"] == project


def test_a_list_steps_back_when_its_last_page_is_emptied(newcomer):
    app, page = newcomer, newcomer.page
    for number in range(26):
        app.person.upload(f"cell{number}")
    app.press("Files", "link")
    app.press("next page")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody").get_by_role("checkbox").check()
    app.press("Delete")
    expect(page.locator("tbody tr")).to_have_count(25)


def test_files_are_imported_put_in_the_library_deleted_and_restored(visit, toy_site):
    app = visit(toy_site, toy_site.person(admin=True))
    page = app.page
    ok(toy_site.admin.patch(f"/accounts/{app.person.me['id']}", json={"quota_gb": 2}))
    for name in ("genomes/one.fa", "genomes/two.fa"):
        written(toy_site.shelf, ">chr\nACGT\n", name)
    page.goto("/files")
    expect(page.locator("[data-quota]")).to_contain_text("0 B of 2 GB")
    app.press("Import from the server")
    app.press(toy_site.shelf.name)
    page.get_by_label("Tick genomes").check()
    app.press("Import 1 item")
    expect(page.get_by_role("dialog")).to_have_count(0)
    app.choose("Actions for genomes/one.fa", "Move…")
    page.get_by_label("To the project").select_option("library")
    app.press("Move")
    expect(page.locator("tbody tr")).to_have_text([re.compile("genomes/two.fa")])
    assert [file["name"] for file in ok(toy_site.person().get("/files"))["items"]] == ["genomes/one.fa"]
    app.check_accessibility()

    page.get_by_label("Tick genomes/two.fa").check()
    app.press("Delete")
    expect(page.get_by_text("No files yet.")).to_be_visible()
    app.choose("Account menu", "Trash")
    expect(page.get_by_role("row", name="genomes/two.fa")).to_be_visible()
    app.check_accessibility()
    app.press("Restore")
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    app.press("Files", "link")
    app.choose("Actions for genomes/two.fa", "Delete")
    expect(page.get_by_text("No files yet.")).to_be_visible()
    page.goto("/trash")
    app.press("Empty the trash")
    confirm(app, "Erase")
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
