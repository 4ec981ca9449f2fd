"""Replay active learning on cohorts whose outcomes are known."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.simulation.driver import Progress as Progress
    from survquery.simulation.driver import simulate as simulate
    from survquery.simulation.oracles import ORACLES as ORACLES
    from survquery.simulation.oracles import CalendarOracle as CalendarOracle
    from survquery.simulation.oracles import FractionOracle as FractionOracle
    from survquery.simulation.oracles import FullOracle as FullOracle
    from survquery.simulation.oracles import InspectionOracle as InspectionOracle
    from survquery.simulation.oracles import Oracle as Oracle
    from survquery.simulation.oracles import Query as Query
    from survquery.simulation.oracles import State as State
    from survquery.simulation.oracles import WindowOracle as WindowOracle
    from survquery.simulation.oracles import reveal as reveal
    from survquery.simulation.results import Results as Results
    from survquery.simulation.screening import screen as screen

_HOMES = {
    "ORACLES": "oracles",
    "CalendarOracle": "oracles",
    "FractionOracle": "oracles",
    "FullOracle": "oracles",
    "InspectionOracle": "oracles",
    "Oracle": "oracles",
    "Progress": "driver",
    "Query": "oracles",
    "Results": "results",
    "State": "oracles",
    "WindowOracle": "oracles",
    "reveal": "oracles",
    "screen": "screening",
    "simulate": "driver",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
