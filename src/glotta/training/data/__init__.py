"""From records to batches of tokens."""
