"""The translator: a recurrent encoder-decoder with attention."""
