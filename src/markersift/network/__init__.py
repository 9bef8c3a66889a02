"""Many small networks as one batch: network × loss × penalty × gate × optimiser under one training loop."""
