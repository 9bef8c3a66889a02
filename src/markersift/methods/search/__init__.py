"""The default method: a LASSO network on a working set that grows from scans of all features.

Start at `search`, which runs the rounds. In each, `families` and `wide_scans` say which terms to scan, as far as they
are within `reach`, and `coverage` keeps count. `views` chooses their samples. `scans`, `pair_scan` and `triple_scan`
pick candidates by `byte_products`. `score_tests` gives their exact evidence, `neighbours` discounts the correlated
ones, and `working_set` admits the rest. `linear_model` and `network_correction` then make a new residual. `importance`
gives the ranking. `discoveries` drops what `redundancy` finds, and gives the q-values and the `marker_sets`.
`interactions` names the features that act together.

The comment on each threshold says what is at stake if it is changed:

- "Carries the error rate": more false discoveries may pass. Run benchmarks/error_rates.py after any change.
- "Saves time" or "saves memory": it limits the work. A tighter limit can miss a true term. What is tried is counted.
- "Power" or "ranking": it bears on what is found, or on the order of the features, and not on any test's level.
"""
