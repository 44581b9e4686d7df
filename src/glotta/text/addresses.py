"""What marks an address or code, for the identifier's kernels and the translator's patterns."""

CODE_TAGS = ("script", "style")  # HTML elements whose content is not text
# Endings that mark `name.ending` as a host or a page. Most country codes are also common words,
# which follow a full stop wherever a space was left out, so they do not.
HOST_ENDINGS = (
    *("com", "org", "net", "edu", "gov", "int", "info", "io", "dev", "app", "html", "php"),
    *("uk", "ru", "fr", "ch"),
)
WORDLIKE_HOST_ENDINGS = ("de", "eu", "ca")  # worth keeping whole, but not worth skipping
