import pandas as pd
import pytest

from survquery.errors import InputError
from tests.study.helpers import ask, day, rows, start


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
