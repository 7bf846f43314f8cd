"""Colleagues in one project, and uploads that are interrupted."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.e2e.test_interface_lab import confirm
from tests.server.harness import ok
from tests.support import written

pytestmark = pytest.mark.xdist_group("interface")


def shared_with(owner, person, role):
    project = ok(owner.post("/projects", json={"name": "Shared"}))["id"]
    ok(owner.put(f"/projects/{project}/members/{person.me['id']}", json={"role": role}))
    return project


def open_shared(app):
    app.page.get_by_role("button", name="Project:").click()
    app.press("Shared", "menuitem")


def test_an_editor_erases_what_the_dialog_names_copies_the_rest_and_is_told_when_removed(visit, toy_site):
    owner, editor = toy_site.person(), toy_site.person()
    project = shared_with(owner, editor, "editor")
    makers = {"hers.txt": owner, "kept.txt": owner, "his.txt": editor, "later.txt": editor}
    files = {name: maker.upload(name, project=project)["id"] for name, maker in makers.items()}
    for name in ("hers.txt", "his.txt"):
        ok(owner.delete(f"/files/{files[name]}"))
    app = visit(toy_site, editor)
    page = app.page
    app.choose("Account menu", "Trash")
    expect(page.get_by_role("row", name="hers.txt").get_by_role("button")).to_have_text(["Restore"])
    app.press("Empty the trash")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("“his.txt” .*1 item that others made will stay"))
    ok(owner.delete(f"/files/{files['later.txt']}"))
    confirm(app, "Erase")
    app.press("Tick all 2")
    app.check_accessibility()
    app.press("Restore these")
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    assert [owner.get(f"/files/{file}").status_code for file in files.values()] == [200, 200, 404, 200]

    open_shared(app)
    app.press("Files", "link")
    app.press("Actions for kept.txt")
    expect(page.get_by_role("menuitem")).to_have_text(["Download", "Copy…", "Rename…", "Describe…", "Delete"])
    app.press("Copy…", "menuitem")
    confirm(app, "Copy")
    expect(page.get_by_text("Copied “kept.txt”")).to_be_visible()
    ok(owner.delete(f"/projects/{project}/members/{editor.me['id']}"))
    expect(page.get_by_text("is no longer shared with you")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_text([re.compile("kept.txt")])


def test_dialogs_say_what_becomes_of_charges_runs_and_projects(visit, toy_site):
    admin, member = toy_site.person(admin=True), toy_site.person()
    name, project = member.me["name"], shared_with(admin, member, "editor")
    member.upload("reads.bin", bytes(9000), project=project)
    toy_site.hold(member, 9301, project=project)
    shared_with(member, admin, "viewer")
    app = visit(toy_site, admin)
    page, dialog = app.page, app.page.get_by_role("dialog")
    page.evaluate(f"""localStorage["strandline-project-{admin.me["id"]}"] = '"{project}"'""")
    page.goto("/project")
    page.get_by_label(f"Role of {name}").press("ArrowDown")
    expect(dialog).to_contain_text("an owner?")
    confirm(app, "Go back")
    app.press("Remove…")
    expect(dialog).to_contain_text("9 kB will be charged to you. Their 1 unfinished run here will be cancelled.")
    confirm(app, "Remove")

    app.choose("Account menu", "Administration")
    app.choose(f"Actions for {name}", "Deactivate…")
    expect(dialog).to_contain_text("Nobody else can manage “Shared”.")
    page.get_by_label("New owner").select_option(admin.me["id"])
    confirm(app, "Deactivate")
    expect(page.get_by_role("row", name=f"{name} {name}")).to_contain_text("Deactivated")
    assert [one["role"] for one in ok(admin.get("/projects")) if one["name"] == "Shared"] == ["owner"] * 2


def test_a_folder_that_is_given_again_sends_only_what_is_missing_or_changed(newcomer, tmp_path):
    page, sent = newcomer.page, []
    for number in range(6):
        written(tmp_path, f"cell {number}", f"cells/{number}.cov")
    for number, content in ((0, b"cell 0"), (1, b"cell 1"), (2, b"cell x")):
        newcomer.person.upload(f"cells/{number}.cov", content)
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    newcomer.press("Files", "link")
    page.locator("[data-folder]").set_input_files(tmp_path / "cells")
    expect(page.locator("tbody tr")).to_have_count(7)
    assert len(sent) == 4


def test_an_upload_keeps_its_bar_across_pages_and_resumes_after_a_reload(newcomer, tmp_path):
    page, person = newcomer.page, newcomer.person
    (large := tmp_path / "large.bam").touch()
    os.truncate(large, 33 << 20)
    # The second chunk never gets through.
    page.route("**/uploads/*", lambda route: route.request.headers.get("upload-offset") != "0" or route.continue_())
    newcomer.press("Files", "link")
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.locator("[data-files]").set_input_files(large)
    newcomer.press("Runs", "link")
    newcomer.press("Files", "link")
    expect(page.get_by_role("button", name="Cancel upload")).to_be_visible()
    (begun,) = ok(person.get("/uploads"))["items"]

    page.on("dialog", lambda leaving: leaving.accept())
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("[data-unfinished]")).to_contain_text("large.bam")
    newcomer.check_accessibility()
    with page.expect_file_chooser() as chooser:
        newcomer.press("Resume…")
    chooser.value.set_files(large)
    expect(page.get_by_label("Actions for large.bam")).to_be_visible()
    assert ok(person.get(f"/files/{begun['id']}"))["size"] == person.me["used_bytes"] == 33 << 20
