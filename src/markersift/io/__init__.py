"""Files to a `Cohort`. Nothing here imputes or scales, and every guess leaves a notice.

`reading` leads the way: `formats` turns bytes into cells, `exports` and `tables` turn cells into a `Table`, as
`spectra` does for instrument files, and `assembly` makes the cohort.
"""
