import pytest

from survquery.errors import InputError
from survquery.simulation.cohorts import gather
from survquery.tables import Columns


def test_a_named_dataset_can_do_without_a_predictor():
    [whole], [less] = gather("synthetic-1"), gather("synthetic-1", columns=Columns(exclude="x1"))
    assert less.name == "synthetic-1"
    assert less.X.to_numpy().tolist() == whole.X.to_numpy()[:, 1:].tolist()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (Columns(exclude="x11"), "no predictor named 'x11'"),
        (Columns(exclude=[f"x{n}" for n in range(1, 11)]), "no predictor left"),
        (Columns(time="days"), "apply to files"),
    ],
)
def test_column_options_that_can_not_apply_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        gather("synthetic-1", columns=columns)
