"""The default method: a LASSO network on a working set that grows from scans of all features."""
