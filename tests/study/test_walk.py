"""The manual's walk through a study, run as it is printed."""

import shlex
from pathlib import Path

import pandas as pd

from tests.test_docs import examples

PAGE = Path(__file__).parents[2] / "docs" / "running-a-study.md"


def test_the_walk_goes_from_the_first_list_to_the_export(run):
    example = {}
    exec(examples(PAGE)[0], example)
    for program, *words in map(shlex.split, "".join(examples(PAGE, "sh")).splitlines()):
        if program == "python":
            exec(words[1].removeprefix("import example; example."), example)
        else:
            result = run(*words)
            assert result.exit_code == 0, result.output

    outcomes, risks = pd.read_csv("outcomes.csv"), pd.read_csv("risks.csv")
    assert (len(outcomes), outcomes["answered"].sum(), outcomes["pending"].sum()) == (400, 150, 0)
    events = outcomes[outcomes["event"] == 1]
    assert events["date"].tolist() == example["DIED"][events["record_id"]].astype(str).tolist()
    assert risks["event_by_1095"].between(0, 1).all()
