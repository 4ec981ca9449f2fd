from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from survquery.errors import InputError
from survquery.models import Features


def encoded(later, learned):
    return Features.encode(later, Features.encode(learned).encoder).values


def test_a_level_is_the_same_as_a_number_and_as_text():
    learned = pd.DataFrame({"stage": ["1", "2", "3"]})
    assert_array_equal(
        encoded(pd.DataFrame({"stage": [3.0, np.nan, 1.0, 7.0]}), learned).T, [[3, np.nan, 1, np.nan]]
    )


def test_columns_are_matched_by_any_kind_of_label():
    learned = pd.DataFrame(np.arange(6.0).reshape(2, 3))
    assert_array_equal(encoded(learned[[2, 0, 1]], learned), learned)
    assert_array_equal(encoded(learned.to_numpy(), learned.add_prefix("x")), learned)


def test_numbers_held_as_objects_stay_numbers():
    frame = pd.DataFrame({"dose": [Decimal("1.5"), None], "smoker": [True, None]})
    assert_array_equal(Features.encode(frame).values, [[1.5, 1], [np.nan, np.nan]])
    assert_array_equal(Features.encode([[0.5, "a"], [1.5, "b"]]).values, [[0.5, 1], [1.5, 2]])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1.5, "UNK", 2.5], "row 1.*'UNK' stands among numbers"),
        ([*map(str, range(30)), "n/k"], "row 30.*'n/k' stands among numbers"),
        ([date(2024, 1, 1)], "dates"),
        (pd.period_range("2024-01", periods=2, freq="M"), "dates"),
        (pd.to_datetime(["2024-01-01"]), "dates"),
        ([0, -5e307], "row 1.*huge"),
    ],
)
def test_a_column_that_would_be_misread_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        Features.encode(pd.DataFrame({"x": column}))
