"""Find the few features that matter among thousands, with neural networks."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: PyTorch takes seconds to import, and `markersift --help` must not wait for it.
_HOMES = {
    "AuxiliaryWeightGate": "network.gates",
    "AuxiliaryWeightSelector": "selectors.auxiliary_weight",
    "Cohort": "io",
    "DivergenceError": "errors",
    "InputError": "errors",
    "LassoPathSelector": "selectors.lasso_path",
    "MarkerSelector": "selectors.marker",
    "compare_rankings": "methods.rankings",
    "load_model": "study.model",
    "Model": "study.model",
    "read": "io",
    "run_study": "study.running",
    "save_study": "report.saving",
    "Study": "study.result",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
