"""Figures that are alike for every kind of outcome, and the parts that `kinds` builds its own from."""
