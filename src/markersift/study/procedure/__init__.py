"""The whole way from training samples to a panel and its predictor. A study scores this, never one fit of it."""
