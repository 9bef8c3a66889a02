"""Find the few features that matter among thousands, with neural networks."""

from importlib import import_module
from typing import Any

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
    "read": "io",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
