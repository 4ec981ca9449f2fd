import struct

import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import StudyFileError, corrections
from tests.study.helpers import ask, cohort, day, fill, label, rows, start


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


def test_changes_are_logged_and_each_list_keeps_the_settings_of_its_day(tmp_path):
    study = start(tmp_path, dated=True, budget=2)
    study.next(2)
    with pytest.raises(InputError, match="less than the 2"):
        study.update(budget=1)
    with pytest.raises(InputError, match="between queries and money"):
        study.update(cost=5)
    with pytest.raises(InputError, match="no setting that can be changed"):
        study.update(validation_share=0.5)
    study.update(budget=9, end="2030-01-01")
    assert study.update_subject("s0", {"Phone": "007", "age": 41, "site": "east", "entered": day(3)}) == 4
    changes = {entry["name"]: entry["new"] for entry in study.history() if entry["type"] == "change"}
    assert changes == {
        "budget": "9",
        "end": "2030-01-01",
        "phone": "007",
        "entered": "2020-01-04",
        "age": "41",
        "site": "east",
    }
    assert study.subject("s0").contact == {"phone": "007"}
    assert rows(study).loc["s0", ["age", "site"]].tolist() == [41, "east"]
    drawn = study.history(worklist=1)[0]
    assert (drawn["seed"], drawn["settings"]["budget"], bool(drawn["version"])) == (1, 2, True)


def test_a_file_of_new_details_is_all_or_nothing(tmp_path):
    study = start(tmp_path, dated=True)
    study.answer(code=ask(study, "s1"), outcome="event", when=day(9))
    table = pd.DataFrame({"id": ["s0", "s1"], "phone": ["1", "555-0001"]})
    for more, message in (({"age": "old"}, "row 2"), ({"entered": day(1)}, "Answer 1 of subject s1")):
        with pytest.raises(InputError, match=message):
            study.update_subjects(table.assign(**more))
    with pytest.raises(InputError, match="no column to change"):
        study.update_subjects(table.rename(columns={"phone": "telephone"}))
    assert study.update_subjects(table) == 1


def test_after_erase_none_of_a_persons_data_is_in_the_bytes(tmp_path):
    table = cohort(300)
    table.loc[150] = ["ID-7731", "2020-01-01", "555-SECRET", 61.234567, "rare-island"]
    study = start(tmp_path, table)
    worklist = study.next(100, include=["ID-7731"])
    filled = fill(worklist, "event-free", 5)
    filled.loc[filled["id"] == "ID-7731", ["note", "time"]] = "sister-Agnes", "123.456789"
    study.record(filled)
    study.update_subject("ID-7731", {"phone": "555-NEWER", "site": "other-island"})
    study.undo(study.subject("ID-7731").answers[0].number, reason="Agnes-was-wrong")
    study.record(filled)
    traces = [b"ID-7731", b"SECRET", b"NEWER", b"Agnes", b"island"]
    traces += [struct.pack("<d", 61.234567), struct.pack(">d", 123.456789)]
    assert all(trace in study.path.read_bytes() for trace in traces)
    others = rows(study).drop("ID-7731").astype({"site": str})

    study.erase("ID-7731")
    assert "has been erased" in study.record(filled).notes[0]
    assert not [trace for trace in traces if trace in study.path.read_bytes()]
    assert list(tmp_path.iterdir()) == [study.path]
    pd.testing.assert_frame_equal(rows(study).astype({"site": str}), others)
    assert study.budget().spent == 101
    assert len(study.next(5)) == 5


def test_an_interrupted_erasure_is_finished_by_the_next(tmp_path, monkeypatch):
    def full(path):
        raise StudyFileError("full")

    study = start(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(corrections, "compact", full)
        with pytest.raises(StudyFileError, match="traces may remain"):
            study.erase("s0")
    with pytest.raises(InputError, match="no subject 's0'"):
        study.erase("s0")
    assert [entry["type"] for entry in study.history()] == ["init", "erase", "compact"]
