"""Simulated problems whose true features are known."""

from markersift.datasets.cohort import make_cohort
from markersift.datasets.designs import DESIGNS, SimulatedStudy, make_design
from markersift.datasets.kinds import KINDS, make_problem
from markersift.datasets.papers import make_noda, make_pancreatic, make_torstensson
from markersift.datasets.problem import Problem
from markersift.datasets.spectra import SimulatedSpectra, make_spectra

__all__ = [
    "DESIGNS",
    "KINDS",
    "Problem",
    "SimulatedSpectra",
    "SimulatedStudy",
    "make_cohort",
    "make_design",
    "make_noda",
    "make_pancreatic",
    "make_problem",
    "make_spectra",
    "make_torstensson",
]
