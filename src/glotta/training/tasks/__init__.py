"""What differs between training a translator, a chatbot and a language model."""
