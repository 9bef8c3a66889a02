"""A study: the procedure from samples to a model, its nested validation, and the result."""
