"""The classifier at inference: its scorers, its softmax and its results."""
