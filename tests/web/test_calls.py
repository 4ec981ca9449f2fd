import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from survquery.study import Study, StudyFileError
from tests.study.helpers import cohort, start
from tests.web.pages import AWKWARD_IDS, HTML, Caller, standing


def test_a_save_keeps_the_name_and_moves_to_the_next_open_subject(study, ids):
    caller = Caller(study, name=None)
    page = caller.open()
    assert page.focus == "by"
    page = caller.press(page, "Save", by=" west ", outcome="event-free", when="120", note="fine")
    (answer,) = study.subject(ids[0]).answers
    assert (answer.text, answer.by, answer.note) == ("event-free at 120", "west", "fine")
    assert f"Saved for {ids[0]}: Event-free at 120" in page.text
    assert f"Subject {ids[1]} " in page.text
    assert page.focus == "outcome"
    assert "by" not in page.form("Save")["fields"]


def test_skipped_subjects_come_round_again_until_the_list_is_finished(caller, ids):
    page = caller.open(caller.open().links["Skip for now"])
    for id in [*ids[1:], ids[0]]:
        assert f"Subject {id} " in page.text
        page = caller.press(page, "Save", outcome="not-reached")
    assert "This list is finished" in page.text


@pytest.mark.parametrize(
    ("dated", "typed", "field", "reason"),
    [
        (False, {"when": "5"}, "outcome", "Choose an outcome."),
        (False, {"outcome": "event"}, "when", "This outcome needs a time."),
        (False, {"outcome": "event", "when": "soon"}, "when", "'soon' is not a number"),
        (False, {"outcome": "event", "when": "1,200"}, "when", "without a mark for thousands"),
        (False, {"outcome": "event-by", "when": "5", "earliest": "9"}, "earliest", "can't lie after 9"),
        (False, {"outcome": "event-free", "when": "5", "earliest": "2"}, "earliest", "only for an event"),
        (False, {"outcome": "not-reached", "call_back": "later"}, "call_back", "'later' is not a date"),
        (False, {"outcome": "note", "note": " "}, "note", "Type the note."),
        (True, {"outcome": "event", "when": "2019-01-01"}, "when", "before subject"),
        (False, {"outcome": "not-reached", "when": "12"}, "when", "would not keep this"),
        (True, {"outcome": "not-reached", "when": "+7"}, "when", "move it to Call back"),
        (True, {"outcome": "event", "when": "+1"}, "when", "lies in the future"),
        (True, {"outcome": "event", "when": "03/04/2021"}, "when", "Write it as year-month-day"),
    ],
)
def test_a_refusal_stands_beside_its_field_and_keeps_what_was_typed(tmp_path, dated, typed, field, reason):
    study = start(tmp_path, dated=dated)
    (id,) = study.next(1).ids
    caller, typed = Caller(study), {"note": HTML} | typed
    page = caller.press(caller.open(), "Save", **typed)
    assert (page.status, page.focus) == (422, field)
    assert reason in page.error(field)
    assert "--" not in page.error(field)
    assert page.form("Save")["fields"].items() >= typed.items()
    assert standing(study, id) == []


def test_dates_have_shorthands_and_the_next_caller_sees_the_attempt(tmp_path):
    study, today = start(tmp_path, dated=True), date.today()
    first, second = study.next(2).ids
    caller = Caller(study)
    page = caller.press(caller.open(), "Save", outcome="event-free", when="T")
    caller.press(page, "Save", outcome="not-reached", call_back="+7", note="Try the evening")
    assert standing(study, first) == [f"event-free on {today}"]
    study.next(0, include=[second])
    assert f"Not reached, call back on {today + timedelta(7)}" in caller.open().text
    assert "Try the evening" in caller.open().text


def test_a_note_alone_leaves_the_subject_open(study, caller, ids):
    page = caller.press(caller.open(), "Save", outcome="note", note="Ask the ward")
    assert f"Subject {ids[0]} " in page.text
    assert "still needs an outcome" in page.text
    assert "Ask the ward" in page.text
    assert study.worklists()[0].open == 5
    caller.press(caller.press(page, "Save", outcome="note", note="Wrong person"), "Undo")
    assert [note.note for note in study.worklist(1).items[0].earlier] == ["Ask the ward"]


def test_an_address_keeps_its_subject_or_says_that_it_has_gone(study, caller, ids):
    """Or Back and Reload would put the next subject under a caller who is still on the phone."""
    first = caller.open()
    second = caller.press(first, "Save", outcome="lost")
    study.answer(id=ids[1], outcome="not-reached", by="west")
    assert f"Subject {ids[0]} " in caller.open(first.address).text
    assert f"Subject {ids[1]} " in caller.open(second.address).text

    third = caller.open()
    study.answer(id=ids[2], outcome="event", when=3, unasked=True)
    page = caller.open(third.address)
    assert "not waiting on this list any more" in page.text
    assert f"Subject {ids[3]} " in page.text


@pytest.mark.parametrize(
    ("typed", "remark"),
    [
        ({"outcome": "event", "when": "t"}, "choose “Event, time unknown”"),
        ({"outcome": "lost", "call_back": "+7"}, "no list will bring the subject up"),
        ({"outcome": "not-reached", "when": "t", "call_back": "2020-01-01"}, "due at once"),
    ],
)
def test_a_likely_slip_is_pointed_out_with_its_subject(tmp_path, typed, remark):
    study = start(tmp_path, dated=True)
    ids, caller = study.next(2).ids, Caller(study)
    page = caller.press(caller.open(), "Save", **typed)
    assert re.search(f'class="notice"[^>]*>Subject {ids[0]}: Th[^<]*{remark}', page.html)
    page = caller.press(page, "Save", outcome="not-reached", call_back="+7")
    assert 'class="notice"' not in page.html


def test_undo_reopens_the_subject_with_its_note_however_often_it_is_clicked(study, caller, ids):
    saved = caller.press(caller.open(), "Save", outcome="event", when="12", note="From the chart")
    for _ in range(2):
        page = caller.press(saved, "Undo")
        assert (page.status, standing(study, ids[0])) == (200, [])
    caller.press(page, "Save", when="21")
    last = study.subject(ids[0]).answers[-1]
    assert (last.text, last.note) == ("event at 21", "From the chart")


def test_a_double_click_records_once(study, caller, ids):
    page = caller.open()
    with ThreadPoolExecutor(2) as pool:
        clicks = [
            pool.submit(caller.press, page, "Save", outcome="not-reached", note="Busy") for _ in range(2)
        ]
    assert [click.result().status for click in clicks] == [200, 200]
    assert len(study.subject(ids[0]).answers) == 1


def test_a_stale_answer_or_undo_overwrites_nothing(study, caller, ids):
    old, code = caller.open(), study.worklist(1).items[0].code
    study.answer(code=code, outcome="not-reached", by="west")
    page = caller.press(old, "Save", outcome="event", when="9", note="Mine")
    assert page.status == 409
    assert "changed by west" in page.text
    assert standing(study, ids[0]) == ["not-reached"]

    saved = caller.press(page, "Save")  # Having seen the other answer, the caller means it.
    assert standing(study, ids[0]) == ["not-reached", "event at 9"]
    study.update_subject(ids[0], {"phone": "555-0199"})
    assert caller.press(saved, "Undo").status == 409
    assert len(standing(study, ids[0])) == 2


def test_an_answer_is_kept_when_its_query_has_left_the_list(study, caller, ids):
    old = caller.open()
    study.cancel(1)
    page = caller.press(old, "Save", outcome="event", when="x", note="Long story")
    assert page.status == 422
    caller.press(page, "Save the answer", when="7")
    (answer,) = study.subject(ids[0]).answers
    assert (answer.text, answer.note, answer.unasked) == ("event at 7", "Long story", False)


def test_an_answer_for_an_erased_subject_is_not_called_saved(study, caller, ids):
    old = caller.open()
    study.erase(ids[0])
    page = caller.press(old, "Save", outcome="lost")
    assert page.status == 422
    assert "Saved" not in page.text


def test_a_full_disk_keeps_what_was_typed(caller, monkeypatch):
    def fail(self, **_):
        raise StudyFileError("study.db can't be written, because the disk is full.")

    monkeypatch.setattr(Study, "answer", fail)
    page = caller.press(caller.open(), "Save", outcome="lost", note="Moved abroad")
    assert (page.status, page.form("Save")["fields"]["note"]) == (503, "Moved abroad")
    assert "disk is full" in page.text


@pytest.mark.parametrize("contact", [[], ["phone"]])
def test_any_id_reaches_its_own_subject(tmp_path, contact):
    n = len(AWKWARD_IDS)
    study = start(tmp_path, cohort(n, id=AWKWARD_IDS, phone=HTML), contact=contact)
    ids, caller = study.next(n).ids, Caller(study, name=HTML)
    page = caller.open()
    for time, id in enumerate(ids, start=1):
        link = page.links["History and details"]
        page = caller.press(page, "Save", outcome="event-free", when=str(time))
        own = caller.open(link)
        assert standing(study, id) == [f"event-free at {time}"]
        assert f"Event-free at {time}" in own.text
        assert not {"img", "b"} & {tag for tag, _ in page.tags + own.tags}


def test_a_long_list_is_shown_a_page_at_a_time(tmp_path):
    study = start(tmp_path, 1000)
    ids, caller = study.next(1000).ids, Caller(study)
    page = caller.open(caller.open().links["Next"])
    assert f"Subject {ids[20]} " in page.text
    assert "21–40 of 1,000" in page.text  # noqa: RUF001
    assert len(page.html) < 25_000


def test_nothing_about_a_subject_tells_its_arm_reason_or_predictors(tmp_path):
    """Two studies that differ only in the arm show the same pages."""
    seen = []
    for share in (0, 1):
        folder = tmp_path / str(share)
        folder.mkdir()
        study = start(folder, cohort(1), validation_share=share, strategy="default")
        study.update_subject("s0", {"age": 314.15})
        caller = Caller(study)
        drawn = caller.press(caller.open(), "Draw", n="1")
        download = caller.client.get("/lists/1.csv").text
        saved = caller.press(drawn, "Save", outcome="event-free", when="5")
        shown = drawn.html + download + saved.html + caller.open("/subject", id="s0").html
        seen.append(re.sub(r'Q\w{4}-\w{5}|(csrf_token" value|data-study)="[^"]*', "", shown))
    assert seen[0] == seen[1]
    assert not re.search(r"validation|\barm\b|risk|random|314", seen[0], re.IGNORECASE)


def test_drafts_are_kept_by_study_and_outlast_a_restart(tmp_path, study):
    other = start(tmp_path, name="other.db")
    keys = [dict(Caller(served).open().tags)["body"]["data-study"] for served in (study, study, other)]
    assert keys[0] == keys[1] != keys[2]
