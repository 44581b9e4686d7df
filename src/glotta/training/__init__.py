"""Networks, the training loop, checkpoints and export. Only this package imports torch."""
