"""Uploading, previewing, starting and watching runs."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.harness import ok
from tests.support import written

pytestmark = pytest.mark.xdist_group("interface")


def drop(app, name, path):
    """Drag a file or a folder from the desktop onto an input."""
    zone = app.page.locator(f"[data-input={name}] .dropzone").bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    chromium = app.page.context.new_cdp_session(app.page)
    for step in ("dragEnter", "dragOver", "drop"):
        chromium.send("Input.dispatchDragEvent", {"type": step, "x": zone["x"] + 9, "y": zone["y"] + 9, "data": data})


def cells(folder, **contents):
    return [written(folder, text, name).path for name, text in contents.items()]


def test_a_form_previews_asks_and_runs_what_was_entered(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    form = app.open_form("gallery")
    expect(page.locator("[data-run]")).to_be_disabled()
    expect(form).to_contain_text("Still needed: Cells.")
    expect(page.locator("[data-input]")).to_have_count(1)

    drop(app, "cells", written(tmp_path, "1\nmany\n", "bad.txt").path)
    expect(form.get_by_role("alert")).to_contain_text(re.compile("bad.txt, line 2.*'many' is no count.*Fix it."))
    expect(page.locator("[data-run]")).to_be_disabled()
    app.press("Remove bad.txt")

    # The question is at an advanced option, which must unfold by itself.
    app.upload("cells", *cells(tmp_path, a="5000", b="2", c="3"))
    question = page.locator("[data-parameter=unit]").get_by_role("alert")
    expect(question).to_contain_text("These counts could be in two units.")
    app.check_accessibility()
    question.get_by_role("button", name="bases").click()
    expect(app.preview().locator("[data-headline=cells] dd")).to_have_text("3")

    app.set("scale", "0,5")
    expect(page.locator("[data-parameter=scale]").get_by_role("alert")).to_contain_text("'0,5'")
    app.set("scale", "0.5")
    app.set("order", "size")
    app.set("strict", True)
    page.get_by_role("combobox", name="Leave out").click()
    app.press("c", "option")
    page.keyboard.press("Escape")
    page.get_by_label("group of b").select_option("warm")
    app.check_accessibility()
    page.get_by_label("Name of this run").fill("First try")
    run = app.person.run(app.run())

    assert run["name"] == "First try"
    assert run["parameters"] == {"unit": "bases", "scale": 0.5, "order": "size", "strict": True, "leave_out": ["c"]}
    assert app.table("cells") == [
        {"cell": "a", "total": "2500", "group": "cold"},
        {"cell": "b", "total": "1", "group": "warm"},
    ]

    app.press("Run again with changes", "link")
    expect(page.locator("[data-input=design]")).to_contain_text("design-edited.tsv")
    expect(page.get_by_label("group of b")).to_have_value("warm")
    page.get_by_label("group of a").select_option("warm")
    app.press("Check changes")
    expect(page.get_by_role("button", name="Check changes")).to_have_count(0)
    app.set("scale", 2)
    app.run()
    assert [(row["total"], row["group"]) for row in app.table("cells")] == [("10000", "warm"), ("4", "warm")]


def test_a_reopened_form_has_all_that_was_entered_and_asks_what_the_run_asked(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    app.open_form("gallery")
    app.upload("cells", *cells(tmp_path, a="1"))
    page.get_by_label("group of a").select_option("warm")
    app.add_step("gallery-size")
    step = page.locator("[data-step=gallery-size]")
    expect(step.get_by_role("alert")).to_have_text("One cell is too few.")
    expect(page.locator("[data-run]")).to_be_disabled()
    app.upload("cells", *cells(tmp_path, b="13", c="3"))
    expect(page.get_by_label("group of c")).to_have_value("cold")
    expect(page.get_by_label("group of a")).to_have_value("warm")
    step.get_by_role("button", name="Options").click()
    step.get_by_role("textbox", name="Times").fill("5")
    page.get_by_label("Name of this run").fill("Study")
    app.press("Fill in the example")
    app.press("Go back")
    page.locator("[data-run]").click()
    expect(page.get_by_role("alert")).to_contain_text("Only a run finds this out.")

    failed = page.url
    page.goto(f"/analyses/gallery-size?after={failed.rpartition('/')[2]}")
    expect(page.locator("[data-input=totals]").get_by_role("alert")).to_contain_text("The run 'Study' failed.")

    page.goto(failed)
    app.press("Run again with changes", "link")
    expect(page.locator("[data-parameter=strict]").get_by_role("alert")).to_contain_text("Only a run finds this out.")
    app.set("strict", True)
    expect(page.get_by_role("alert")).to_have_count(0)
    app.press("Remove c")
    expect(page.get_by_role("button", name="Check changes")).to_be_visible()
    app.upload("cells", *cells(tmp_path, d="4"))
    expect(page.locator("[data-input=cells]")).to_contain_text("This adds to 2 files of the earlier run.")
    assert app.person.run(app.run())["name"] == "Study"
    assert [(row["cell"], row["group"]) for row in app.table("cells")] == [("a", "warm"), ("b", "cold"), ("d", "cold")]
    app.open_step("gallery-size")
    assert app.headline("cells") == "15"


def test_a_folder_of_many_files_keeps_its_names_and_can_be_used_again(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    names = [f"study/cell{number}/counts.txt" for number in range(60)]
    for name in [*names, "study/.DS_Store"]:
        written(tmp_path, "1", name)
    app.open_form("drill")
    drop(app, "data", tmp_path / "study")
    expect(page.locator("[data-source]")).to_have_text([re.compile("^60 files")])
    app.press("Show list")
    page.get_by_label("Search these files").fill("cell59/")
    app.press("Remove study/cell59/counts.txt")
    assert sorted(app.person.run(app.run())["summary"]["names"].split(",")) == sorted(names[:-1])

    app.open_form("drill")
    app.upload("data", tmp_path / "study" / "cell7")
    app.press("Remove cell7/counts.txt")
    app.press("Stored files")
    page.get_by_label("Search files").fill("study/cell1")
    app.press("Tick all 11")
    app.check_accessibility()
    app.press("Use 11 files")
    expect(page.locator("[data-input=data]")).to_have_attribute("data-count", "11")


def test_an_upload_resumes_after_a_reload_and_a_refused_one_stops_the_run(newcomer, toy_site, tmp_path):
    app, page = newcomer, newcomer.page
    app.open_form("drill")
    (small,) = cells(tmp_path, small="1")
    page.route("**/uploads/*", lambda route: route.abort())
    with page.expect_request(lambda request: request.method == "HEAD") as retried:
        page.locator("[data-files]").set_input_files(small)
    expect(page.locator("[data-run]")).to_be_disabled()
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    page.unroute("**/uploads/*")
    app.upload("data", small)
    assert [file["id"] for file in ok(app.person.get("/files"))["items"]] == [retried.value.url.split("/")[-1]]

    ok(toy_site.admin.patch(f"/accounts/{app.person.me['id']}", json={"quota_gb": 1e-5}))
    app.upload("data", *cells(tmp_path, large="1" * 20_000))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("1 file did not arrive.*large.*quota"))
    expect(page.locator("[data-run]")).to_be_disabled()
    ok(toy_site.admin.patch(f"/accounts/{app.person.me['id']}", json={"quota_gb": None}))
    app.press("Try again")
    expect(page.locator("[data-input=data]")).to_have_attribute("data-count", "2")
    expect(page.locator("[data-run]")).to_be_enabled()


def test_steps_follow_each_other(newcomer):
    app, page = newcomer, newcomer.page
    app.open_form("drill")
    app.set("number", 3)
    app.add_step("drill")
    step = page.locator("[data-step=drill]")
    step.get_by_role("button", name="Options").click()
    step.get_by_role("textbox", name="Number").fill("-1")
    page.locator("[data-run]").click()
    expect(page.get_by_role("alert")).to_contain_text("“Number” is -1")
    assert ok(app.person.get("/runs"))["total"] == 0
    step.get_by_role("textbox", name="Number").fill("4")
    page.get_by_label("Name of this run").fill("Chain")
    app.run()
    app.open_step("drill")
    assert (app.headline("earlier"), app.headline("square")) == ("9", "16")
    app.continue_with("drill")
    assert app.headline("earlier") == "16"

    app.open_form("drill")
    app.use_run("data", "Chain")
    app.run()
    assert app.headline("earlier") == "1"


def test_runs_show_progress_and_can_be_cancelled_renamed_and_deleted(newcomer, toy_site):
    app, page = newcomer, newcomer.page
    app.press("Runs", "link")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    held = toy_site.hold(app.person, 1)
    app.person.when(held, "running")
    failing = app.person.start(fault="raise")
    app.person.start("drill", {"data": failing})
    page.reload()
    waiting, queued, running = (page.locator("tbody tr").nth(number) for number in range(3))
    expect(running).to_contain_text("Waiting · 25%")
    expect(queued).to_contain_text("Next in the queue")
    expect(waiting).to_contain_text("Waiting for an earlier run")
    app.check_accessibility()

    running.get_by_role("button").click()
    app.press("Rename…", "menuitem")
    page.get_by_role("dialog").get_by_label("Name").fill("Slow one")
    page.keyboard.press("Enter")
    app.choose("Actions for Slow one", "Cancel")
    expect(running).to_contain_text("Cancelled")
    app.choose("Actions for Slow one", "Delete")
    expect(page.locator("tbody tr")).to_have_count(2)
    app.press("Undo")
    expect(running).to_contain_text("Slow one")

    expect(waiting).to_contain_text("Failed")
    queued.get_by_role("link").click()
    expect(page.get_by_role("alert")).to_contain_text("This run failed")
    expect(page.locator("[data-log]")).to_contain_text("ZeroDivisionError: a bug")
    app.check_accessibility()


def test_a_form_loses_nothing_to_a_reload_another_page_or_a_silent_server(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    form = app.open_form("gallery")
    app.upload("cells", *cells(tmp_path, a="1", b="many"))
    expect(form.get_by_role("alert")).to_contain_text("b, line 1")
    app.upload("cells", *cells(tmp_path, b="22"))
    expect(page.locator("[data-source]")).to_have_text(["a1 B", "b2 B"])
    page.get_by_label("group of b").select_option("warm")
    app.set("scale", "3")
    page.get_by_label("Name of this run").fill("Kept")
    app.press("Runs", "link")
    page.go_back()

    page.route("**/preview", lambda route: route.fulfill(status=500))
    page.reload()
    expect(form.get_by_role("alert")).to_contain_text("status 500")
    page.unroute("**/preview")
    app.press("Try again")
    expect(page.get_by_label("group of b")).to_have_value("warm")

    # By the time of this refusal the edited grid has become an input, which changes the form.
    page.route("**/runs?*", lambda route: route.fulfill(status=507, json={"message": "The disk is full."}), times=1)
    page.locator("[data-run]").click()
    expect(app.preview().get_by_role("alert")).to_contain_text("The disk is full.")
    page.locator("[data-run]").click()
    assert app.person.run(app.wait_for_result())["name"] == "Kept"
    assert [(row["total"], row["group"]) for row in app.table("cells")] == [("3", "cold"), ("66", "warm")]

    app.press("Analyses", "link")
    page.locator("[data-analysis=gallery]").get_by_role("link").click()
    expect(form).to_contain_text("Still needed: Cells.")


def test_an_upload_that_fails_after_its_page_was_left_says_so(newcomer, tmp_path):
    app, page = newcomer, newcomer.page
    app.press("Files", "link")
    held = []
    page.route("**/uploads?*", lambda route: held.append(route))
    with page.expect_request("**/uploads?*"):
        page.locator("[data-files]").set_input_files(cells(tmp_path, late="1"))
    app.press("Runs", "link")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    held[0].fulfill(status=507, json={"message": "The disk is full."})
    expect(page.get_by_role("alert")).to_contain_text("1 file did not arrivelate: The disk is full.")
