"""Figures and self-contained HTML reports, from results alone."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.report.simulation.build import write_report as write_report
    from survquery.report.simulation.figures import plot_learning_curves as plot_learning_curves
    from survquery.report.simulation.figures import plot_queries_per_subject as plot_queries_per_subject
    from survquery.report.simulation.figures import plot_share_exhausted as plot_share_exhausted
    from survquery.report.simulation.ranks import plot_critical_difference as plot_critical_difference
    from survquery.report.simulation.words import answer as answer
    from survquery.report.study.build import render_study_report as render_study_report
    from survquery.report.study.build import write_study_report as write_study_report
    from survquery.report.study.figures import study_images as study_images

_HOMES = {
    "answer": "simulation.words",
    "plot_critical_difference": "simulation.ranks",
    "plot_learning_curves": "simulation.figures",
    "plot_queries_per_subject": "simulation.figures",
    "plot_share_exhausted": "simulation.figures",
    "render_study_report": "study.build",
    "study_images": "study.figures",
    "write_report": "simulation.build",
    "write_study_report": "study.build",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
