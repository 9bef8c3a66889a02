"""The selection methods, as functions on arrays."""
