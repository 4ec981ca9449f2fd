from tests.study.helpers import ask, cohort, rows, start
from tests.web.pages import Caller, standing


def test_an_unknown_id_gets_the_nearest(tmp_path):
    page = Caller(start(tmp_path, cohort(2, id=["0042", "0043"]))).open("/subject", id="42")
    assert page.status == 404
    assert "Did you mean 0042?" in page.error("id")


def test_unasked_news_is_held_and_recorded_once(tmp_path):
    study = start(tmp_path)
    caller = Caller(study)
    blank = caller.open("/subject", id=" s3 ")
    for _ in range(2):
        page = caller.press(blank, "Save the news", outcome="event", when="30")
    assert "Unasked" in page.text
    assert standing(study, "s3") == ["event at 30"]
    assert rows(study).loc["s3", ["event", "held_time"]].tolist() == [0, 30]


def test_a_returned_call_answers_the_open_query(study, caller, ids):
    page = caller.open(caller.open("/subject", id=ids[2]).links["answer that query"])
    caller.press(page, "Save the answer", outcome="event-free", when="8")
    assert study.worklist(1).items[2].answer.text == "event-free at 8"


def test_a_contradiction_is_mended_by_withdrawing_the_old_answer(tmp_path):
    study = start(tmp_path)
    study.answer(code=ask(study, "s1"), outcome="event-free", when=365, note="By phone")
    ask(study, "s1")
    caller = Caller(study)
    page = caller.press(caller.open(), "Save", outcome="event", when="210")
    assert page.error("when").endswith("withdraw it on the subject's page.")

    page = caller.press(caller.open(page.links["History and details"]), "Withdraw", reason="Typo")
    page = caller.press(page, "Save the answer", when="165")
    assert study.worklist(1).items[0].answer.note == "By phone"
    caller.press(caller.open(page.links["Back to worklist 2"]), "Save", outcome="event", when="210")
    assert standing(study, "s1") == ["event-free at 165", "event at 210"]
    assert "Typo" in str(study.history("s1"))


def test_two_tabs_keep_each_others_details(tmp_path):
    table = cohort(3, address="1 Long Road\nNorth", mail="old")
    study = start(tmp_path, table, contact=["phone", "mail", "address"])
    address, caller = study.subject("s0").contact["address"], Caller(study)
    first, second = (caller.open("/subject", id="s0") for _ in range(2))
    caller.press(first, "Save the details", **{"detail-0": "+31 007"})
    stale = caller.press(second, "Save the details", **{"detail-1": "new"})
    assert (stale.status, study.subject("s0").contact["mail"]) == (409, "old")
    page = caller.press(stale, "Save the details")
    assert study.subject("s0").contact == {"phone": "+31 007", "mail": "new", "address": address}
    assert "Phone: from 555-0000 to +31 007" in page.text


def test_a_wrong_entry_date_is_refused_and_kept(tmp_path):
    caller = Caller(start(tmp_path, dated=True))
    page = caller.press(caller.open("/subject", id="s0"), "Save the details", **{"detail-1": "spring"})
    assert page.status == 422
    assert "'spring' is not a date" in page.text
    assert page.form("Save the details")["fields"]["detail-1"] == "spring"
