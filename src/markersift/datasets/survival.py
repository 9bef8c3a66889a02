"""Simulated times to an event, some of them censored."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def censored_times(log_hazards: NDArray, censored: float, random: np.random.Generator) -> pd.DataFrame:
    """Exponential times under some log hazards (samples,), as a frame of `time` and `event`.

    Each sample leaves the study at a random time of its own, which comes first for the share `censored` of them.
    """
    event_times = random.exponential(np.exp(-log_hazards))
    leaving = random.exponential(size=len(log_hazards))
    leaving *= np.quantile(event_times / leaving, 1 - censored)
    return pd.DataFrame({"time": np.minimum(event_times, leaving), "event": event_times <= leaving})
