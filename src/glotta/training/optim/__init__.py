"""How the weights are updated, and at what rate."""
