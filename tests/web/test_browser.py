"""The page in real Chromium, against the real command."""

import os
import shutil
from datetime import date
from urllib.parse import urljoin

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.study.helpers import cohort, start
from tests.web.pages import HTML, standing

# A busy machine is slow, not wrong.
PATIENCE = 180_000
expect.set_options(timeout=PATIENCE)
OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FAULTS = """() => {
  const rgb = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (v) => (v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const ground = (e) => {
    const colour = rgb(getComputedStyle(e).backgroundColor);
    return colour[3] === 0 ? ground(e.parentElement) : colour;
  };
  const faint = (e) => {
    const ratio = light(rgb(getComputedStyle(e).color)) / light(ground(e));
    return Math.max(ratio, 1 / ratio) < 4.5;
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const ids = all("[id]").map((e) => e.id);
  return [
    ...all("body *").filter(faint).map((e) => `faint: ${e.outerHTML}`),
    ...all("input:not([type=hidden]), select, textarea").filter((e) => !e.labels.length).map((e) => e.name),
    ...ids.filter((id, place) => ids.indexOf(id) !== place),
    ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
  ];
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE.split(), timeout=PATIENCE)


@pytest.fixture
def tab(browser):
    """A tab in which no script may fail, and nothing may break the content security policy."""
    complaints = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        tab = context.new_page()
        tab.on("pageerror", complaints.append)
        tab.on("console", lambda line: "status of 4" in line.text or complaints.append(line.text))
        yield tab
    assert complaints == []


def enter(tab, keys=""):
    """Type where the page has put the cursor, and press Enter."""
    expect(tab.locator(":focus")).to_have_count(1)
    tab.keyboard.type(keys)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def test_a_round_by_keyboard_with_an_error_and_an_undo(tmp_path, serve, tab):
    study = start(tmp_path, cohort(12, phone=HTML), dated=True)
    tab.goto(serve("serve", study.path))
    assert "secret" not in tab.url
    tab.get_by_label("Number of subjects").fill("4")
    tab.get_by_label("Your name").fill(HTML)
    enter(tab)
    ids = study.worklist(1).ids
    expect(tab.locator(".facts dd").first).to_have_text(HTML)
    expect(tab.locator(".who")).to_contain_text(HTML)
    expect(tab.locator("img, b")).to_have_count(0)

    enter(tab, "1t")
    expect(tab.get_by_role("heading", name=f"Subject {ids[1]}", exact=True)).to_be_visible()
    enter(tab, "22019-05-01")
    when = tab.get_by_label("Date", exact=True)
    expect(when).to_be_focused()
    expect(when).to_have_value("2019-05-01")
    assert "before subject" in tab.locator("#when-error").inner_text()
    when.fill("2021-05-01")
    enter(tab)

    expect(tab.get_by_label("Event-free")).to_be_focused()
    tab.go_back()
    expect(tab.get_by_role("heading", name=f"Subject {ids[1]}", exact=True)).to_be_visible()
    expect(tab.locator(".given")).to_contain_text("Event on 2021-05-01")
    tab.go_forward()
    expect(tab.get_by_label("Event-free")).to_be_focused()
    for _ in range(2):
        tab.keyboard.press("Shift+Tab")
    expect(tab.get_by_role("button", name="Undo")).to_be_focused()
    enter(tab)
    assert standing(study, ids[1]) == []
    expect(when).to_have_value("")
    enter(tab, "2May 2021")
    enter(tab, "5Line busy")
    tab.locator(".facts dd").first.click()
    tab.keyboard.type("7")
    enter(tab)
    expect(tab.get_by_text("This list is finished")).to_be_visible()
    assert [standing(study, id) for id in ids] == [
        [f"event-free on {date.today()}"],
        ["event after 2021-04-30 and by 2021-05-31"],
        ["not-reached"],
        ["do-not-contact"],
    ]
    assert {answer.by for id in ids for answer in study.subject(id).answers} == {HTML}


def test_a_list_is_downloaded_and_uploaded_without_scripts(tmp_path, study, ids, serve, browser):
    with browser.new_context(java_script_enabled=False) as context:
        context.set_default_timeout(PATIENCE)
        tab = context.new_page()
        tab.goto(serve("serve", study.path))
        tab.get_by_label("Your name").first.fill("east")
        tab.get_by_label("Lost").check()
        tab.get_by_role("button", name="Save and go on").click()
        expect(tab.get_by_role("status")).to_contain_text("Saved")
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Excel").click()
        frame = pd.read_excel(download.value.path(), dtype=str)
        frame.assign(outcome="event-free", time=30).to_excel(tmp_path / "filled.xlsx", index=False)

        tab.get_by_role("link", name="Upload").click()
        tab.get_by_label("Excel or CSV file").set_input_files(tmp_path / "filled.xlsx")
        tab.get_by_role("button", name="Preview").click()
        expect(tab.get_by_text("Nothing is recorded yet")).to_be_visible()
        assert study.worklists()[0].open == 4
        tab.get_by_role("button", name="Record 4 answers").click()
        expect(tab.get_by_role("status")).to_have_text("Recorded 4 answers.")
    assert [standing(study, id) for id in ids] == [["lost"]] + [["event-free at 30"]] * 4


def test_what_was_typed_outlasts_a_visit_elsewhere_and_a_second_server(tmp_path, study, ids, serve, tab):
    address = serve("serve", study.path)
    tab.goto(address)
    expect(tab.get_by_label("Your name").first).to_be_focused()
    tab.keyboard.type("east\n5Half a thought")
    tab.get_by_role("link", name="Skip for now").click()
    expect(tab.get_by_role("heading", name=f"Subject {ids[1]}", exact=True)).to_be_visible()
    expect(tab.get_by_label("Note (optional)")).to_have_value("")
    tab.goto(serve("serve", start(tmp_path, name="other.db").path))

    tab.goto(urljoin(address, "/"))
    expect(tab.get_by_text("Not saved yet")).to_be_visible()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Save and go on").dblclick()
    (answer,) = study.subject(ids[0]).answers
    assert (answer.outcome, answer.note, answer.by) == ("not-reached", "Half a thought", "east")
    assert tab.evaluate("sessionStorage.length") == 0

    own = urljoin(address, f"/subject?id={ids[0]}")
    tab.goto(own)
    tab.get_by_label("Phone").fill("never saved")
    tab.goto(own)
    expect(tab.get_by_label("Phone")).to_have_value("never saved")
    tab.get_by_role("button", name="Discard").click()
    expect(tab.get_by_label("Phone")).to_have_value(study.subject(ids[0]).contact["phone"])


def test_every_page_is_labelled_readable_and_fits_a_narrow_window(tmp_path, serve, tab):
    study = start(tmp_path, cohort(30, id=[f"{'long' * 20}{i}" for i in range(30)], phone=HTML), dated=True)
    first = study.next(25, split=["east", "west"]).items[0]
    study.answer(code=first.code, outcome="not-reached", note="x" * 200)
    address = serve("serve", study.path)
    tab.set_viewport_size({"width": 320, "height": 640})
    tab.goto(address)
    saved = f"/lists/1?saved={first.code}&query={first.code}"
    for page in ("/", saved, "/lists", f"/subject?id={first.id}", "/subject?id=x", "/upload", "/progress"):
        tab.goto(urljoin(address, page))
        expect(tab.get_by_text("being worked out")).to_have_count(0)
        tab.wait_for_load_state()
        assert tab.evaluate(FAULTS) == [], page
