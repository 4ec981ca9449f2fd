import pytest

from survquery.errors import InputError
from tests.study.helpers import ask, label, start


def test_undo_withdraws_an_answer_without_hiding_it_and_reopens_its_query(tmp_path):
    study = start(tmp_path)
    code = ask(study, "s0")
    study.answer(code=code, outcome="event-free", when=365, by="ann")
    study.undo(1, reason="wrong row", by="bo")
    assert (label(study, "s0"), study.subject("s0").open_code) == ((0, 0, 0), code)
    study.answer(code=code, outcome="event", when=210, by="ann")
    assert label(study, "s0") == (210, 1, 1)
    assert [(entry["by"], entry["text"]) for entry in study.history("s0")[1:]] == [
        ("ann", "answer 1, event-free at 365 (asked, withdrawn)"),
        ("bo", "answer 1 is withdrawn: wrong row"),
        ("ann", "answer 2, event at 210 (asked)"),
    ]
    for number, message in ((1, "already been withdrawn"), (9, "no answer 9")):
        with pytest.raises(InputError, match=message):
            study.undo(2, number)
    assert label(study, "s0") == (210, 1, 1)


def test_undo_puts_nobody_on_two_lists(tmp_path):
    study = start(tmp_path)
    study.answer(code=ask(study, "s0"), outcome="event-free", when=5)
    ask(study, "s0")
    study.undo(1)
    assert [worklist.open for worklist in study.worklists()] == [0, 1]
