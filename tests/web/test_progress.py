import re
from threading import Event

import pytest

from survquery.web import figures, progress
from survquery.web.demo import start_demo_study
from tests.study.helpers import start
from tests.web.pages import Caller, standing


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", None)


def test_the_demo_is_under_way_and_shows_the_reports_figures(tmp_path):
    study = start_demo_study(tmp_path / "demo.db")
    page, evaluation = Caller(study).open("/progress"), study.evaluate()
    assert evaluation.c_index.known
    for words in [evaluation.advice.sentence, *(row.label + row.value for row in evaluation.rows())]:
        assert words in page.text
    assert f"Left{study.budget().left:,.0f}" in page.text
    assert "Worklist 5" in page.links
    assert [tag for tag, _ in page.tags].count("img") == 3


def test_a_young_study_says_why_it_has_no_figures(study, caller):
    page = caller.open("/progress")
    assert study.evaluate().reasons[0] in page.text
    assert "No limit" in page.text


def test_slow_figures_hold_up_neither_the_page_nor_an_answer(study, caller, ids, monkeypatch):
    go_on, work_out = Event(), figures.work_out
    monkeypatch.setattr(figures, "work_out", lambda snapshot: go_on.wait() and work_out(snapshot))
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    page = caller.open("/progress")
    assert "being worked out" in page.text
    assert "Refresh" in page.headers
    caller.press(caller.open(), "Save", outcome="event", when="4")
    assert standing(study, ids[0]) == ["event at 4"]

    go_on.set()
    monkeypatch.setattr(progress, "_PATIENCE", None)
    page = caller.open("/progress")
    assert "Advice" in page.text
    assert "Refresh" not in page.headers


def test_figures_never_move_with_news_of_a_few_subjects(tmp_path):
    """Or one answer and a look at this page would show whether its subject is in the validation arm."""
    study = start(tmp_path, 40, validation_share=1)
    ids, caller = study.next(24).ids, Caller(study)

    def shown():
        text = caller.open("/progress").text
        return re.search(r"(\d+) have follow-up", text)[1], "held" in text, "The last few answers" in text

    assert shown() == ("0", False, False)
    unlisted = next(f"s{i}" for i in range(40) if f"s{i}" not in ids)
    (notice,) = study.answer(id=unlisted, outcome="event", when=4, unasked=True).recorded
    assert shown() == ("0", False, True)
    study.undo(notice.answer)
    # A renewal at 20 would leave only four for the one that finishes the list.
    expected = {9: 0, 10: 10, 20: 10, 23: 10, 24: 24}
    for number, id in enumerate(ids, start=1):
        study.answer(id=id, outcome="event-free", when=4)
        if number in expected:
            assert shown() == (str(expected[number]), False, expected[number] < number)

    (alone,) = study.next(1).ids
    assert shown() == ("24", False, True)
    study.answer(id=alone, outcome="event-free", when=9)
    assert shown() == ("24", False, True)


def test_the_budget_is_shown_even_if_the_figures_fail(caller, monkeypatch):
    monkeypatch.setattr(figures, "work_out", lambda snapshot: 1 / 0)
    page = caller.open("/progress")
    assert "could not be worked out" in page.text
    assert "On open lists5" in page.text
