"""The methods as scikit-learn selectors."""
