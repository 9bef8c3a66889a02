"""Nested validation, baselines, audits and the saved model."""
