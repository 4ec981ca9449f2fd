from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from survquery.learner import ActiveLearner
from tests.study.helpers import start
from tests.web.pages import Caller, standing


def test_a_double_click_draws_one_list(study, caller):
    page = caller.open("/lists")
    with ThreadPoolExecutor(2) as pool:
        clicks = [pool.submit(caller.press, page, "Draw", n="3") for _ in range(2)]
    assert all("Worklist 2" in click.result().text for click in clicks)
    assert [(worklist.queries, worklist.by) for worklist in study.worklists()[1:]] == [(3, "east")]


def test_answers_are_saved_while_a_list_is_drawn(study, caller, ids, monkeypatch):
    picking, go_on, pick = Event(), Event(), ActiveLearner.pick

    def slow_pick(*args, **options):
        picking.set()
        go_on.wait()
        return pick(*args, **options)

    monkeypatch.setattr(ActiveLearner, "pick", slow_pick)
    other = Caller(study, "west", caller.app)
    with ThreadPoolExecutor(1) as pool:
        drawn = pool.submit(other.press, other.open("/lists"), "Draw", n="3")
        try:
            assert picking.wait(600)
            caller.press(caller.open(), "Save", outcome="event", when="4")
            assert (standing(study, ids[0]), drawn.done()) == (["event at 4"], False)
        finally:
            go_on.set()
    assert "Worklist 2" in drawn.result().text


@pytest.mark.parametrize("n", ["", "0", "-1", "2.5", "ten", "9" * 30])
def test_a_size_that_is_no_count_is_refused(study, caller, n):
    page = caller.press(caller.open("/lists"), "Draw", n=n)
    assert page.error("n") == "Give a whole number, 1 or more."
    assert len(study.worklists()) == 1


def test_a_short_or_empty_list_says_why_but_not_how_subjects_are_picked(tmp_path):
    study = start(tmp_path, budget=3, strategy="default")
    caller = Caller(study)
    page = caller.press(caller.open(), "Draw", n="5")
    assert "Only 3 of 5 could be listed: the budget allows no more" in page.text
    assert "random" in study.worklist(1).note
    assert "random" not in page.text
    reason = caller.press(caller.open("/lists"), "Draw", n="5").error("n")
    assert reason.endswith("The study's manager can raise it.")


def test_each_caller_works_through_their_own_part(tmp_path):
    study = start(tmp_path)
    caller = Caller(study, "West")
    page = caller.press(caller.open(), "Draw", n="4", split="east, west")
    own = study.worklist(1).of("west").ids
    download = caller.client.get(page.links["CSV"])
    assert "worklist-1-west.csv" in download.headers["Content-Disposition"]
    assert [line.split(",")[1] for line in download.text.splitlines()[1:]] == own
    for id in own:
        assert f"Subject {id} " in page.text
        page = caller.press(page, "Save", outcome="lost")
    assert "This part is finished" in page.text
    assert "2 of 4 answered" in caller.open(page.links["See the other parts"]).text


def test_a_new_caller_gives_a_name_before_starting_on_a_shared_list(tmp_path):
    study = start(tmp_path)
    worklist, caller = study.next(4, split=["east", "west"]), Caller(study, name=None)
    page = caller.open()
    assert "shared between east, west" in page.text
    page = caller.press(page, "Use", by="West")
    assert f"Subject {worklist.of('west').ids[0]} " in page.text
    assert "to call" not in page.text

    theirs = worklist.of("east").ids[1]
    page = caller.open(caller.open("/subject", id=theirs, list=1).links["Back to worklist 1"])
    assert f"Subject {theirs} For east to call" in page.text


def test_cancelling_frees_the_open_queries(study, caller):
    page = caller.press(caller.press(caller.open(), "Save", outcome="lost"), "Cancel")
    assert "frees 4 subjects" in page.text
    assert study.budget()[1:3] == (1, 0)
