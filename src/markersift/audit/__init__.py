"""The audit of a cohort: its subjects, its leaks and its confounding. It needs no PyTorch."""
