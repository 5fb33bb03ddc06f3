"""The one value that sweeps, models and Python calls all use: `Method`, and what fitting it yields."""

from sigtorch.methods.calibration import Calibration
from sigtorch.methods.fitted import Fitted
from sigtorch.methods.method import Method
from sigtorch.methods.rows import FeatureKind, Rows

__all__ = ["Calibration", "FeatureKind", "Fitted", "Method", "Rows"]
