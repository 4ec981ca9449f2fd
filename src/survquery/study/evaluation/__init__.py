"""What a live study may report, and whether it should go on.

Every population figure comes from the random validation arm alone, and every model that the arm judges
is fitted without it.
"""

from survquery.study.evaluation.advice import Advice
from survquery.study.evaluation.arm import ArmCounts, SurvivalAt
from survquery.study.evaluation.figures import Evaluation, Row, evaluate
from survquery.study.evaluation.judging import CurvePoint
from survquery.study.evaluation.prediction import Prediction, predict_risk

__all__ = [
    "Advice",
    "ArmCounts",
    "CurvePoint",
    "Evaluation",
    "Prediction",
    "Row",
    "SurvivalAt",
    "evaluate",
    "predict_risk",
]
