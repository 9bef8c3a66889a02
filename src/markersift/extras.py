"""Libraries that only some users need."""

import warnings
from importlib import import_module
from types import ModuleType

from markersift.errors import InputError


def import_optional(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install the `extra` that brings it."""
    library = module.partition(".")[0]
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as of optional parts of its own that are absent.
            return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'This needs {library}. In the markersift folder, run: pip install ".[{extra}]"') from error
    except ImportError as error:  # Such as for lack of memory, which installing it again would not mend.
        raise InputError(f"This needs {library}, which is installed but could not be loaded ({error}).") from error
