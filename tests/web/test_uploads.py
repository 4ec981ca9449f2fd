from io import BytesIO

import pytest

from survquery import tables
from survquery.web.uploads import MAX_FILE
from tests.study.helpers import fill, start
from tests.web.pages import Caller, standing


def upload(caller, data, name="list.csv", **options):
    return caller.press(caller.open("/upload"), "Preview", file=(BytesIO(data), name), **options)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_downloaded_list_is_previewed_and_then_recorded_once(study, caller, ids, kind):
    frame = tables.read_table(caller.client.get(f"/lists/1.{kind}").data).frame()
    frame = frame.assign(outcome=["event", "event-free", "event", "", ""], time=["3", "9", "soon", "", ""])
    preview = upload(caller, tables.table_bytes(frame, kind), f"list.{kind}")
    assert "holds 'soon'" in preview.text
    assert "Event-free at 9" in preview.text
    assert study.worklists()[0].answered == 0

    assert "Recorded 2 answers" in caller.press(preview, "Record 2 answers").text
    assert "nothing new to record" in caller.press(preview, "Record").text
    assert [standing(study, id) for id in ids[:3]] == [["event at 3"], ["event-free at 9"], []]
    assert study.subject(ids[0]).answers[0].by == "east"


def test_only_what_was_previewed_is_recorded(study, caller, ids):
    preview = upload(caller, tables.table_bytes(fill(study.worklist(1), "event-free", 9)))
    study.answer(id=ids[0], outcome="event", when=2)
    again = caller.press(preview, "Record 5")
    assert (again.status, study.worklists()[0].answered) == (409, 1)
    caller.press(again, "Record 4")
    assert standing(study, ids[0]) == ["event at 2"]
    assert study.worklists()[0].open == 0


def test_the_date_order_and_unasked_outlast_the_preview(tmp_path):
    study = start(tmp_path, dated=True)
    caller, notices = Caller(study), b"id;outcome;date\ns1;event;03/04/2021\n"
    caller.press(upload(caller, notices, unasked="1", date_order="dmy"), "Record")
    (answer,) = study.subject("s1").answers
    assert (answer.text, answer.unasked) == ("event on 2021-04-03", True)


@pytest.mark.parametrize(
    ("data", "name", "reason"),
    [(b"", "", "Choose a file"), (b"", "a.csv", "is empty"), (b"%PDF-1.7", "a.pdf", "a.pdf is a PDF")],
)
def test_a_file_that_is_no_list_is_refused_beside_the_field(caller, data, name, reason):
    assert reason in upload(caller, data, name).error("file")


@pytest.mark.parametrize("size", [MAX_FILE + 1, 2 * MAX_FILE])
def test_a_large_file_is_refused(caller, size):
    page = upload(caller, b"x" * size)
    assert page.status == 413
    assert "up to 10 MB" in page.text


def test_the_wrong_file_is_explained_without_flags(caller):
    assert upload(caller, b"id,age\ns1,50\n").error("file").endswith("or choose the filled list.")
    assert "Is this the right file" in upload(caller, b"id,outcome,time\nstranger,event,3\n").text
