import json

import numpy as np
import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.tables import Columns, Schema, choose_predictors, read_cohort, read_table

N = 80
RANDOM = np.random.default_rng(0)
TIME = RANDOM.integers(1, 3000, N)
EVENT = RANDOM.random(N) < 0.4
DAYS = np.datetime64("2020-01-01") + RANDOM.integers(900, size=N)
BASE = pd.DataFrame({"time": TIME, "event": EVENT.astype(int), "age": RANDOM.integers(30, 90, N)})


def pick(*values):
    return RANDOM.choice(values, N)


def saved(**more):
    return BASE.assign(**more).to_csv(index=False).encode()


def with_cell(values, text, position=5):
    return [text if n == position else value for n, value in enumerate(values)]


UNSAFE = {
    "patient_id": (RANDOM.permutation(N) * 7, "an ID"),
    "seq": (np.arange(N), "an ID"),
    "code": ([f"K{n}" for n in range(N)], "nearly every subject"),
    "LastName": (pick("Smith", "Lee", "Ng"), "a name"),
    "phone": (RANDOM.integers(10**8, 10**9, N), "contact"),
    "reach": ([f"+32 470 12 34 {n % 9}0" for n in range(N)], "contact"),
    "write_to": ([f"p{n % 9}@example.org" for n in range(N)], "contact"),
    "seen": (DAYS.astype(str), "a date"),
    "visit_date": (RANDOM.integers(44000, 45000, N), "a date"),
    "story": ([f"said that she would call back in {n // 2} days" for n in range(N)], "free text"),
    "cause_of_death": (np.where(EVENT, "stroke", ""), "outcome"),
    "chapter": (np.where(EVENT, pick("heart", "lung"), ""), "only for subjects with the event"),
    "icd": (np.where(EVENT, pick("heart", "lung"), "none"), "who had the event"),
    "alive": (np.where(EVENT, "no", "yes"), "who had the event"),
    "years": ((TIME / 365.25).round(1), "follow-up time"),
    "relapse_free": (np.where(pick(True, True, True, False), TIME, TIME // 2), "follow-up time"),
    "y": ((TIME / 365.25).round(), "follow-up time"),
    "lt": (np.log(TIME).round(3), "follow-up time"),
    "early": ((EVENT & (TIME < 1000)).astype(int), "second outcome"),
    "autopsy": (np.where(EVENT & (TIME % 2 == 0), "yes", "no"), "second outcome"),
    "progression": (np.where(EVENT | (TIME % 3 == 0), 1, 0), "second outcome"),
    "PFS_MONTHS": (TIME % 97, "outcome"),
    "age_at_last_contact": (BASE["age"] + TIME // 365, "outcome"),
    "withdrawal_reason": (np.where(~EVENT & (TIME % 4 == 0), "moved", ""), "outcome"),
    "blank": ([""] * N, "empty"),
}
HONEST = {
    "drug_name": pick("aspirin", "statin"),
    "site_id": pick(101, 102, 103),
    "has_phone": pick("yes", "no"),
    "mobile": pick(0, 1),
    "cell_type": pick("small", "large"),
    "receptor": pick("+", "-"),
    "pain": pick("None", "mild"),
    "number_of_nodes": pick(0, 1, 2, 9),
    "year_of_diagnosis": pick(2018, 2019, 2020),
    "age_group": pick("18-39", "40-64", "65+"),
    "income": RANDOM.integers(20_000, 79_000, N),
    "strong_marker": np.log(TIME) + RANDOM.normal(0, 0.3, N),
    "rarely_measured": with_cell([""] * N, "4.5", int(EVENT.argmax())),
    "metastases": np.where(EVENT & (TIME % 2 == 0), "yes", "no"),
    "prior_relapse": np.where(EVENT & (TIME % 2 == 0), "yes", "no"),
    "parent_died": TIME % 2,
    "weight": [f"{kilos} kg" for kilos in RANDOM.integers(50, 99, N)],
}


@pytest.mark.parametrize("name", UNSAFE)
def test_an_unsafe_column_is_left_out_with_its_reason_unless_named(name):
    values, reason = UNSAFE[name]
    cohort = read_cohort(saved(**{name: values}))
    assert list(cohort.X) == ["age"]
    assert reason in cohort.predictors.left_out[name]
    assert f"{name} (" in cohort.describe()
    assert list(read_cohort(saved(**{name: values}), Columns(predictors=name)).X) == [name]


def test_a_column_filled_in_for_either_kind_of_event_is_a_leak():
    status = pick(0, 1, 2)
    data = saved(event=status, ward=np.where(status > 0, pick("A", "B"), ""))
    assert list(read_cohort(data, Columns(event_values=1, other_event_values=2)).X) == ["age"]


def test_honest_predictors_stay():
    cohort = read_cohort(saved(**HONEST))
    assert list(cohort.X) == ["age", *HONEST]
    levels = cohort.predictors.schema.levels
    assert (levels["site_id"], levels["receptor"]) == (["101", "102", "103"], ["+", "-"])
    assert cohort.X["weight"].between(50, 99).all()


def test_a_study_with_no_outcomes_still_leaves_out_what_names_one():
    predictors = choose_predictors(read_table(saved(cause_of_death=pick("", "stroke"))), Columns())
    assert list(predictors.X) == ["age"]


def test_a_reserved_column_can_not_be_named_as_a_predictor():
    with pytest.raises(InputError, match="'age' is a contact column"):
        choose_predictors(
            read_table(saved()), Columns(predictors="age"), reserved={"AGE": "a contact column"}
        )


def test_a_stray_word_among_numbers_is_refused_until_it_is_explained():
    data = saved(grade=with_cell(pick(1, 2, 3), "UNK"))
    with pytest.raises(InputError, match=r"(?s)row 7: column 'grade' holds 'UNK'.*--missing"):
        read_cohort(data)
    assert read_cohort(data, Columns(missing="unk")).X["grade"].isna().tolist() == with_cell(
        [False] * N, True
    )
    assert read_cohort(data, Columns(categorical="grade")).predictors.schema.levels["grade"] == [
        *"123",
        "UNK",
    ]
    assert list(read_cohort(data, Columns(exclude="Grade")).X) == ["age"]


def test_an_undeclared_sentinel_is_pointed_out(caplog):
    data = saved(age=with_cell(BASE["age"], -999))
    read_cohort(data)
    assert "--missing -999" in caplog.text
    assert read_cohort(data, Columns(missing=-999)).X["age"].min() >= 30


def test_a_later_file_is_typed_as_the_first():
    data = saved(sex=with_cell(pick("Female", "Male"), " MALE"), ward=pick(1, 2))
    first = read_cohort(data, Columns(categorical="ward", missing="UNK")).predictors
    schema = Schema.from_json(json.loads(json.dumps(first.schema.to_json(), sort_keys=True)))
    pd.testing.assert_frame_equal(schema.apply(read_table(data)), first.X)
    later = schema.apply(read_table(b"WARD;Sex;age\n2.0;male;UNK\n0;unk;61,5\n"))
    assert later["ward"].tolist() == ["2", "0"]
    assert later["sex"].cat.codes.tolist() == [1, -1]
    np.testing.assert_array_equal(later["age"], [np.nan, 61.5])
    assert schema.extended(later).levels == {"sex": ["Female", "Male"], "ward": ["1", "2", "0"]}
    with pytest.raises(InputError, match="row 2: column 'age' holds 'old'"):
        schema.apply(read_table(b"ward,sex,age\n1,male,old\n"))


def test_outcomes_ids_costs_and_entries():
    data = (
        b"id,days,s,fee,start,x\n001017,5,2,$3,2024-01-31,1\n1017,0,1,4,2024-01-01,2\n3,7,0,1,2024-01-02,1\n"
    )
    columns = Columns(id="id", time="days", event="s", event_values=2, other_event_values=1)
    cohort = read_cohort(data, Columns.from_json(columns.to_json()), cost="fee", entry="start")
    assert cohort.y.tolist() == [(True, 5, False), (False, 0, True), (False, 7, False)]
    assert cohort.ids.tolist() == ["001017", "1017", "3"]
    assert (cohort.cost.tolist(), cohort.entry.tolist(), list(cohort.X)) == ([3, 4, 1], [30, 0, 1], ["x"])


def test_a_frame_reads_as_its_file():
    frame = BASE.assign(x=pick(1.125, 250.0, 300.0, 400.0), sex=pick("f", "m", None))
    pd.testing.assert_frame_equal(read_cohort(frame).X, read_cohort(frame.to_csv(index=False).encode()).X)


def test_several_rows_a_subject_need_where():
    data = b"id,visit,time,event,x\nA,1,5,1,1\nA,2,5,1,2\nB,1,6,0,3\n"
    with pytest.raises(InputError, match=r"(?s)the ID 'A' is on several rows: 2, 3.*--where"):
        read_cohort(data, Columns(id="id"))
    assert read_cohort(data, Columns(id="id", where={"visit": 1})).ids.tolist() == ["A", "B"]
    with pytest.raises(InputError, match=r"(?s)the ID 'A' is on several rows: 2, 3.*--exclude 'id'"):
        read_cohort(data)
    assert len(read_cohort(data, Columns(exclude="id")).y) == 3
    assert len(read_cohort(data.replace(b"A,", b"NA,")).y) == 3


@pytest.mark.parametrize("role", ["cost", "entry"])
def test_the_outcome_can_not_reach_a_strategy_as_a_cost_or_an_entry(role):
    with pytest.raises(InputError, match=f"can't be both the {role} and the time"):
        read_cohort(saved(), **{role: "TIME"})


def test_dates_written_as_numbers_are_not_follow_up_times():
    compact = [day.replace("-", "") for day in DAYS.astype(str)]
    for name, values in (("end", compact), ("last_seen", 44_000 + TIME)):
        with pytest.raises(InputError, match="holds dates"):
            read_cohort(saved(**{name: values}), Columns(time=name))
    assert read_cohort(saved(hours=44_000 + TIME), Columns(time="hours")).y["time"].min() > 44_000


def test_swapped_time_and_event_get_one_message():
    with pytest.raises(InputError, match=r"^[^\n]*does not look like a status. Check --event"):
        read_cohort(saved(), Columns(time="event", event="time", event_values=TIME[0]))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"id,time,event,x\n", "no rows"),
        (b"id,days,event,x\n1,5,1,1\n", "no column named 'time'.*--time"),
        (b"id,time,event,x\n1,-5,1,1\n", "row 2: column 'time' holds '-5'"),
        (b"id,time,event,x\n1,,1,1\n", "row 2: column 'time' is blank"),
        (b"id,time,event,x\n1,2024-01-05,1,1\n", "holds dates"),
        (b"id,time,event,x\n,5,1,1\n", "needs an ID"),
        (b"id,time,event,x\n1.23457E+15,5,1,1\n", "rounded"),
        (b"id,time,event,name\n1,5,1,Ann\n", r"(?s)no column left.*name \(a name\)"),
    ],
)
def test_bad_cohorts(data, message):
    with pytest.raises(InputError, match=message):
        read_cohort(data, Columns(id="id"))


def test_a_full_stop_after_a_word_makes_no_new_level():
    data = saved(sex=with_cell(pick("female", "male"), "Female."), grade=pick("mod.", "ER+", "ER-", "n.a."))
    first = read_cohort(data).predictors
    assert first.schema.levels == {"sex": ["female", "male"], "grade": ["ER+", "ER-", "mod."]}
    assert first.X["sex"][5] == "female"
    later = first.schema.apply(read_table(b"age;sex;grade\n50;male,;Mod\n"))
    assert later.iloc[0].tolist() == [50, "male", "mod."]
