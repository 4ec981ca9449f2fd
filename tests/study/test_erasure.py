import struct

import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import StudyFileError, erasure
from tests.study.helpers import cohort, fill, rows, start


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
        patch.setattr(erasure, "compact", full)
        with pytest.raises(StudyFileError, match="traces may remain"):
            study.erase("s0")
    with pytest.raises(InputError, match="no subject 's0'"):
        study.erase("s0")
    assert [entry["type"] for entry in study.history()] == ["init", "erase", "compact"]
