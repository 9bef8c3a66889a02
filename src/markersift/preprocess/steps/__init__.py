"""A file for each step. `pipeline.STEPS` gives their order."""
