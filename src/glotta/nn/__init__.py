"""The torch network, its export to a model file, and the back end for a GPU."""
