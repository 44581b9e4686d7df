"""The language model: a recurrent network that predicts the next token."""
