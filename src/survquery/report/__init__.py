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

_HOMES = {
    "answer": "simulation.words",
    "plot_critical_difference": "simulation.ranks",
    "plot_learning_curves": "simulation.figures",
    "plot_queries_per_subject": "simulation.figures",
    "plot_share_exhausted": "simulation.figures",
    "write_report": "simulation.build",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
