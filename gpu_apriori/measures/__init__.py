"""Interestingness measures of rules, raw and on one scale from -1 to 1."""

from .catalogue import weighted_dependency
from .evaluation import compute, normalize
from .explanation import Explanation, explain
from .measure import Measure
from .registry import get, names, register

__all__ = [
    "Explanation",
    "Measure",
    "compute",
    "explain",
    "get",
    "names",
    "normalize",
    "register",
    "weighted_dependency",
]
