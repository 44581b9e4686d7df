"""Records out, in the format that a file's name says."""
