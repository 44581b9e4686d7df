"""The chatbot: an encoder-decoder from the last turns to the reply."""
