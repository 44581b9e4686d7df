"""The names by which markup is known, for every part of glotta that looks for it."""

SCRIPT_TAGS = ("script", "style")  # their content is neither markup nor prose
CODE_TAGS = (*SCRIPT_TAGS, "code", "kbd", "math", "pre", "samp", "svg", "textarea", "tt", "var")
BRACKET_TAGS = ("b", "i", "u", "s", "url", "img", "quote", "color", "size")  # BBCode
# Endings that mark `name.ending` as a host. Most country codes are also words, so they do not.
HOST_ENDINGS = ("com", "org", "net", "edu", "gov", "info", "io", "uk", "ru", "fr", "html", "php")

# HTML's elements that end a sentence, and those with no end tag.
BLOCK_TAGS = frozenset(
    """address article aside base blockquote body br button caption center col colgroup datalist dd
    details dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header
    hgroup hr html iframe label legend li link main menu meta nav noscript ol optgroup option p pre
    script search section select style summary table tbody td template textarea tfoot th thead title
    tr ul""".split()  # noqa: SIM905
)
VOID_TAGS = frozenset(
    "area base br col embed hr img input link meta param source track wbr".split()  # noqa: SIM905
)
