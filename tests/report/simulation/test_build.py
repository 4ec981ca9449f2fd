from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from survquery.report import answer, write_report
from tests.report.made_up import made_up_results

NAMES = ["../<script>alert(1)</script>", "$5 & $6", "NA"]
SPEEDS = {("m", "random"): 0.02, ("m", '"><i>'): 0.1, ("deep", "random"): 0.01}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []

    def after(self, *texts):
        """The texts that follow the first occurrence of each of ``texts`` in turn."""
        rest = self.texts
        for text in texts:
            rest = rest[rest.index(text) + 1 :]
        return rest


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    results = made_up_results(SPEEDS, NAMES, repeats=2, noise=0, oracle="fraction")
    results.datasets.loc[2, "has_costs"] = True
    path = write_report(results, tmp_path_factory.mktemp("outer") / "results")
    return results, path, Page(path)


def test_the_page_opens_with_the_answer_and_needs_no_other_file(built):
    results, _, page = built
    paragraphs = answer(results)
    assert page.after(*["Simulated follow-up of 3 cohorts"] * 2)[: len(paragraphs)] == paragraphs
    assert {address.partition(":")[0] for address in page.addresses} == {"data"}
    assert page.after("Versions")[:2] == ["numpy", "2.0.1"]


def test_users_names_stay_text_and_figures_stay_in_their_folder(built):
    _, path, page = built
    assert not {"script", "i"} & page.tags
    assert set(NAMES) <= set(page.texts)
    stems = ["critical-difference", "cost-curves-na"] + [
        f"{figure}-{name}"
        for figure in ("learning-curves", "queries-per-subject")
        for name in ("script-alert-1-script", "5-6", "na")
    ]
    written = {file for file in path.parent.parent.rglob("*") if file.is_file()}
    assert written == {path} | {
        path.parent / "figures" / f"{s}.{kind}" for s in stems for kind in ("svg", "png")
    }
    assert sum(address.startswith("data:image/svg") for address in page.addresses) == len(stems)


def test_tables_hold_the_right_figures(built):
    _, _, page = built
    assert page.after("Queries needed", "NA")[:3] == ["m", "over 600", "290"]
    mean = np.mean(0.8 - 0.2 * 0.98 ** np.arange(61))
    assert page.after("Mean C-index", "NA")[:3] == ["m", f"{mean:.3f}", "± 0.015"]
    assert page.after("Mean C-index", "Mean")[:2] == ["m", f"{mean:.3f}"]
    assert page.after("Mean queries per exhausted subject", "NA")[:3] == ["m", "4.8", "(25%)"]
    assert page.after("Query saving", "itself (control)")[0].startswith("1.0")
    assert page.after("Datasets", "NA")[:7] == ["526", "7", "263", "(50%)", "21", "400", "10"]


@pytest.mark.parametrize(
    "change",
    [
        lambda curves: curves.assign(c_index=np.nan),
        lambda curves: curves[curves["strategy"] != "fully-labelled"],
        lambda curves: curves[(curves["round_number"] == 0) & (curves["fold"] == 0)],
    ],
    ids=["undefined", "no benchmark", "one point"],
)
@pytest.mark.filterwarnings("error")
def test_thin_results_give_a_page_without_nan_or_a_p_value(change, tmp_path):
    results = made_up_results({("m", "variance"): 0.1, ("m", "random"): 0.05}, rounds=3)
    words = " ".join(Page(write_report(replace(results, curves=change(results.curves)), tmp_path)).texts)
    assert not {"nan", "inf", "None"} & set(words.replace(",", " ").replace(".", " ").split())
    assert "too few datasets" in words
    assert "Friedman" not in words
