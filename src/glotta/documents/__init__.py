"""A text's way around the network: segmenting, protecting, checking and restoring."""
