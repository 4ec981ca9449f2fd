"""Put the words, tables and figures together, and save them."""

from collections.abc import Callable, Iterable
from functools import partial
from math import ceil
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from survquery.report.images import Image, file_stems, render_image
from survquery.report.page import render_page
from survquery.report.simulation import figures, tables, words
from survquery.report.simulation.findings import NEAR, Findings
from survquery.report.simulation.ranks import plot_critical_difference
from survquery.simulation import Results
from survquery.simulation.comparison import RankTest, rank_test
from survquery.tables import write_atomically

_WIDTH = 5.0  # inches


def write_report(results: Results, folder: str | PathLike[str]) -> Path:
    """Write ``report.html``, and each figure as SVG and PNG under ``figures``.

    The same results give the same bytes.

    Returns
    -------
    Path
        The HTML file, which needs no other file.
    """
    findings, test = Findings(results), rank_test(results.curves)
    galleries = _draw(findings, test)
    page = _page(findings, test, galleries)
    Path(folder, "figures").mkdir(parents=True, exist_ok=True)
    for gallery in galleries.values():
        for stem, image in gallery.items():
            for kind, content in image.files.items():
                write_atomically(Path(folder, "figures", f"{stem}.{kind}"), content)
    report = Path(folder, "report.html")
    write_atomically(report, page.encode())
    return report


def _draw(findings: Findings, test: RankTest) -> dict[str, dict[str, Image]]:
    """The figures of each section, by the stems of their files."""
    results, stems = findings.results, file_stems(findings.datasets)
    costed = results.datasets.loc[results.datasets["has_costs"], "dataset"]
    scored = results.rounds.dropna(subset="integrated_brier_score")["dataset"].unique()
    sections: dict[str, tuple[Iterable[str], Callable[[Findings, str], Image]]] = {
        "learning-curves": (findings.datasets, _curves_image),
        "cost-curves": (costed, partial(_curves_image, against="cost")),
        "brier-curves": (scored, partial(_curves_image, measure="integrated_brier_score")),
        "queries-per-subject": (findings.datasets, _queries_image),
    }
    galleries = {
        section: {f"{section}-{stems[name]}": draw(findings, name) for name in names}
        for section, (names, draw) in sections.items()
    }
    galleries["ranks"] = {} if test.p_value is None else {"critical-difference": _ranks_image(findings)}
    return galleries


def _page(findings: Findings, test: RankTest, galleries: dict[str, dict[str, Image]]) -> str:
    results = findings.results
    settings = {name: value for name, value in results.settings.items() if value not in (None, {})}
    settings["arms"] = [findings.names[arm] for arm in findings.arms]
    settings["models"] = findings.models
    return render_page(
        "simulation.html",
        findings=findings,
        near=NEAR,
        conclusions=words.conclusions(findings),
        cautions=words.cautions(findings),
        near_table=tables.milestone_table(findings, "near"),
        half_table=tables.milestone_table(findings, "half"),
        scores_table=tables.scores_table(findings),
        savings_table=tables.savings_table(findings),
        exhaustion_table=tables.exhaustion_table(findings),
        datasets_table=tables.datasets_table(findings),
        ranks_table=None if test.p_value is None else tables.ranks_table(findings, test),
        rank_sentence=test.sentence,
        images={section: list(gallery.values()) for section, gallery in galleries.items()},
        settings={name.replace("_", " "): _setting(value) for name, value in sorted(settings.items())},
        versions=dict(sorted(results.versions.items())),
        checksums=dict(zip(results.datasets["dataset"], results.datasets["checksum"], strict=True)),
    )


def _curves_image(findings: Findings, dataset: str, **choices: str) -> Image:
    labels = list(findings.names.values())
    legend_rows = ceil(len(labels) / figures.legend_columns(labels))
    return render_image(
        lambda figure: figures.plot_learning_curves(
            findings.by_dataset[dataset], ax=figure.subplots(), **choices
        ),
        (_WIDTH, 3.3 + 0.16 * legend_rows),
        f"Learning curves of {dataset}, one for each strategy. The tables below sum them up.",
    )


def _queries_image(findings: Findings, dataset: str) -> Image:
    return render_image(
        partial(_draw_queries, findings.by_dataset[dataset]),
        (_WIDTH, 0.9 + 0.5 * len(findings.arms)),
        f"Histograms of queries per subject in {dataset}, and the share exhausted, for each strategy.",
    )


def _draw_queries(results: Results, figure: Figure) -> None:
    left, right = figure.subplots(ncols=2, width_ratios=[2.4, 1], gridspec_kw={"wspace": 0.08})
    figures.plot_queries_per_subject(results, ax=left)
    figures.plot_share_exhausted(results, ax=right)
    right.set_yticks([])
    right.set_title("", loc="left")


def _ranks_image(findings: Findings) -> Image:
    row_height = 0.24 if len(findings.models) > 1 else 0.17
    return render_image(
        lambda figure: plot_critical_difference(findings.results, ax=figure.subplots()),
        (6.0, 1.3 + row_height * len(findings.names)),
        "Critical-difference diagram of the mean ranks, which the table below gives.",
    )


def _setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting, value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_setting(value[name])}" for name in sorted(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else str(value)
