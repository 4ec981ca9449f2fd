"""A study of format 1, which every later version must open and go on with. Never regenerate the file."""

import shutil
from pathlib import Path

import pytest

from survquery.study import Study


@pytest.fixture
def study(tmp_path):
    return Study(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path), n_jobs=1)


def test_its_labels_and_predictors_read_as_they_were_written(study):
    columns = ["record_id", "outcome", "time", "earliest", "arm", "held_time", "age", "site"]
    assert study.export()[columns].to_csv(index=False, header=False, float_format="%g").split() == [
        "001,event,60,,active,,71,north",
        "002,event-free,366,,validation,,58,south",
        "003,event,152,,active,,,north",
        "004,event-by,273,243,active,,64,south",
        "005,other-event,335,,active,,49,north",
        "006,lost,0,,validation,,80,south",
        "007,do-not-contact,0,,validation,,66,north",
        "008,not-reached,0,,active,,53,south",
        "009,event-free,366,,active,385,75,north",
        "010,event-free,366,,active,,61,south",
        "011,event-free,366,,active,,69,north",
    ]


def test_its_budget_and_history_are_intact(study):
    assert study.budget() == (40, 11, 1, 28, False)
    assert study.subject("002").contact == {"phone": "555-0199"}
    assert [entry["reason"] for entry in study.history() if entry["type"] == "withdrawal"] == ["wrong day"]


def test_it_goes_on(study):
    assert study.worklist(2).items[0].earlier[0].note == "voicemail"
    study.record(b"query,outcome,date\nQRGA5-3BS6G,event,2021-01-15\n")
    study.add(b"record_id,enrolled_on,phone,age,site\n013,2021-01-01,555-0113,60,east\n")
    assert study.status()["events"] == 4
    assert sorted(study.next(9, as_of="2021-06-01").ids) == ["002", "010", "011", "013"]
