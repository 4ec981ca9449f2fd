import pytest

from survquery.errors import InputError
from survquery.tables import parse_flags, read_events
from tests.tables.files import column


@pytest.mark.parametrize(
    ("values", "name"), [("12", "event"), ("012", "event"), ("01", "status"), (["Dead", "Alive"], "event")]
)
def test_a_coding_is_never_guessed(values, name):
    with pytest.raises(InputError, match="--event-value"):
        read_events(column(*values, name=name), name)


@pytest.mark.parametrize("values", ["10", ["TRUE", "false"], ["1.0", "0.0"]])
def test_the_plain_event_column_needs_no_value(values):
    assert read_events(column(*values, name="Event"), "event").event.tolist() == [True, False]


def test_zero_may_mean_dead():
    events = read_events(column(*"011"), "x", event_values=[0])
    assert events.event.tolist() == [True, False, False]
    assert events.description == "1 event (x is '0'), 2 censorings (x is '1')"


def test_case_and_spaces_do_not_matter():
    events = read_events(column("Dead", " DEAD ", "alive", "Alive"), "x", event_values=["dead"])
    assert events.event.tolist() == [True, True, False, False]


def test_a_third_code_is_echoed_as_a_censoring_or_named_as_competing():
    table = column(*"00122")
    assert (
        "3 censorings (x is '0' in 2 rows, '1' in 1 row)"
        in read_events(table, "x", event_values="2").description
    )
    events = read_events(table, "x", event_values="2", other_event_values="1")
    assert events.other_event.tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("stray", ["Daed", "Died", "D", "unknown", "9", "dead?", "", "NA"])
def test_a_stray_or_blank_status_is_refused(stray):
    with pytest.raises(InputError, match="row 6: column 'x'"):
        read_events(column("Dead", "Alive", "Alive", "Dead", stray), "x", event_values=["Dead"])


def test_a_rare_status_must_be_named():
    table = column(*["dead", "alive"] * 50, "moved")
    with pytest.raises(InputError, match="--censored-value"):
        read_events(table, "x", event_values=["dead"])
    assert (
        read_events(table, "x", event_values=["dead"], censored_values=["alive", "moved"]).event.sum() == 50
    )


def test_a_live_study_may_have_blanks_and_no_event_yet():
    events = read_events(column("alive", ""), "x", event_values=["dead"], required=False)
    assert events.known.tolist() == [True, False]
    with pytest.raises(InputError, match="never holds 'daed'"):
        read_events(column("alive", "dead"), "x", event_values=["daed"], required=False)


def test_flags():
    parsed = parse_flags(column("Yes", "0", "", "x", "maybe"), "x")
    assert parsed.values.tolist() == [True, False, False, True, False]
    assert [problem.position for problem in parsed.problems] == [4]
