"""The chatbots: an encoder-decoder for conversations, and a classifier for taught answers."""
