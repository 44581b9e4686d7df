"""What each kind of protected span looks like. Every pattern takes time in step with the text."""

from glotta.documents.tags import TAG

PICTURES = "\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_URL_REST = r"""(?:[^\s<>"()«»“”]|\([^\s<>"()]*+\))*(?<![.,;:!?'’\]…。，])"""
_TIME = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,3})?"

TIME_STAMP = rf"\[{_TIME}(?: ?-+>? ?{_TIME})?\]|{_TIME} ?--> ?{_TIME}"
EMOJI = (
    f"[0-9#*]\ufe0f?\u20e3|(?:[{PICTURES}]|[\xa9\xae\u2000-\u33ff]\ufe0f)"
    f"[{PICTURES}\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+"
    r"|(?<![\w:])(?::(?:[a-z][a-z\d_+-]*+|[+-]1):)++(?![\w`])"  # :sun:
    r"|(?:\\[nrt]|\\(?:0?33|e|x1[bB])\[[\d;]*+[A-Za-z]|\\a\b)++"  # as a program spells controls
)
ADDRESS = (
    rf"(?<![A-Za-z])(?:[A-Za-z][a-z+]{{1,9}}://|HTTPS?://|mailto:|www\.){_URL_REST}"
    r"|(?<![\w.+-])(?:[\w.+-]++@[\w-]++(?:\.[\w-]++)++|[@#][^\W\d]\w++(?:[@/-]\w++(?:\.\w++)*+)*+)"
    r"|[@#]<span\b[^<>]*+>[^<>\s]++</span>"
)

# The arguments of a format string.
_WIDTH = r"(?:\d++|\*(?:\d++\$)?)"
PRINTF = (
    rf"%(?:\d++\$|\([\w .-]++\))?[-+#'_^]{{0,4}}{_WIDTH}?(?:\.{_WIDTH}?)?"
    r"(?:<\w++>|@\w++@|(?:hh|ll|I64|[hlLqjzZt])?[A-Za-z@])"
)
_BRACES = r"\{[^{}]{0,1000}+\}"
for _ in range(5):  # ICU nests a plural in a select, with arguments in its branches
    _BRACES = rf"\{{(?:[^{{}}]{{1,1000}}+|{_BRACES}){{0,60}}+\}}"
ARGUMENT = (
    rf"%[A-Za-z_]\w{{2,}}+%(?![\w%])|%[A-Z_]{{4,}}+|%L\d++|{PRINTF}|%\d++(?:!\w++!|%(?![\w%]))?|%[%<>]"
    rf"|[$%#]?(?=\{{(?:[^\n]{{0,200}}?\}}|\s*+\w++\s*+,)){_BRACES}"
    r"|\$(?:t?\([^()\n]{1,80}+\)|[A-Za-z_]\w*+\$?)"
)

# A name from a program is a run of these characters with a sign in it that prose does not have.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_WORD = rf"[{_LETTER}\d_]"
_IN_NAME = rf"(?:{_WORD}|[/\\+=*~-]|\.(?=[\w*/\\])|\.\./|::|:(?=\\)|(?<=-)>)"
_SIGN_OF_CODE = (
    rf"[{_LETTER}\d]_++[{_LETTER}\d*]|__\w++|[a-z][A-Z](?:[A-Za-z]|(?<=\b[a-z]{{2}}.))"
    rf"|\w\w\.[a-z]|[\w*]\.[a-z][a-z\d]|[A-Z]{{3}}\.[A-Z]{{2}}|[A-Za-z]\d|[A-Z]{{2}}[/-]\d|\w(?:::|->|=)\w"
    r"|[A-Za-z]\+[\w+]|\w\(\)|\w\[(?:[a-z]\w*+)?\]|\w:\\|\w\\(?![nrt])\w"
)
_IDENTIFIER = (
    rf"(?<![{_LETTER}\d_./\\+=~-])"
    rf"(?:(?=(?:~|\.\.?)?/[\w.]|\.[a-z]{{2}}|\\\\?(?![nrt])[A-Za-z]|[A-Za-z]:\\)"
    rf"|(?=\*\.|{_WORD})(?!\d[\d.,]*+[a-z]?m[23]\b)"
    rf"(?=(?:(?!\\[nrt]){_IN_NAME}){{0,99}}?(?:{_SIGN_OF_CODE})))"
    rf"(?:[A-Za-z]:(?=\\){_IN_NAME}++|(?:(?!\\[nrt]|\*\*){_IN_NAME})++)"
    rf"(?:\(\)|\[\w*+\]|(?<=[\w/])[?#](?=\w){_URL_REST})?"
)
_OPTION = (
    r"(?<![\w-])(?:--[A-Za-z]|-(?![AIOY])[A-Za-z](?![\w'’])|(?<=[\s(\[|'\"‘“])-(?:[a-z]|[A-Z](?![\w'’])))"
    r"(?:[\w-]|\.(?=\w))*+(?:\[?=[^\s,;'\"()]{0,99}(?<![.:]))?"
)
PLACEHOLDER = (
    rf"(?:[$#](?=%))?(?:{ARGUMENT})(?:[/:.,=_x-]?(?:{ARGUMENT}))*+(?:(?<=[a-z])[A-Za-z]++)?"
    r"|(?:(?::[\w-]{1,30}+){1,2}:)?(?:``[^`\n]{1,200}+``|`[^`\n]{1,200}+(?<!\s)`_{0,2})"
    r"|`[^`'\s]{1,99}+(?: [-%<\[][^`'\s]{0,99}+){0,4}+'(?!\w)"  # as GNU's programs quote
    r"|\[(?:[A-Z][A-Z_]++|-[\w|=-]++|\.\.\.|…)\](?:\.\.\.)?"
    r"|\[(?=[^\s\]]{0,40}[|,=:+?%\[])[^\s<>{}]{1,80}\]"  # a command's choices: [y,n,q]
    r"|&#?\w{2,8};|\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2})|\b[CF]#"
    rf"|{_OPTION}|{_IDENTIFIER}"
)

# The sign that marks a menu item's key: _Open, E_xit, Sa&ve, ~Print. Only the sign is the span.
ACCELERATOR = (
    rf"(?<![\w&~/.-])(?:[A-ZÀ-Þ][a-zß-ÿ]*+|[a-zß-ÿ]++(?=&))?(?P<accelerator>[_&~])"
    rf"(?=(?:(?<!\w.)[A-ZÀ-Þ][{_LETTER}]*+|[a-zß-ÿ]++)(?![\w;=/(]|\.\w))"
    r"(?!(?<=_)[^_\n]{0,200}+_(?!\w))(?!(?<=~)[^~\n]{0,200}+~)"
)

DIGITS = r"(?:\d{1,3}(?:[ \xa0\u202f]\d{3}){1,6}+(?!\d| \d\d)(?:[.,]\d++)?|\d++(?:[.,:/–-]\d++)*+)"
_CURRENCY = r"(?:(?:\b[A-Z]{1,2})?\$|[¢-¥\u20a0-\u20bf])"
_SYMBOL = (
    r"(?:[kcdmµμn]?m[23]?|[kmµμn]?g|mcg|[cdmµμ]?[lL]|[mµμn]s|[kmµμ][AV]|V|[kMGTm]?Wh?|m?Ah|[kM]?J"
    r"|[kMGT]?Hz|[hkMG]?Pa|k?cal|[kKMGT]i?[Bb](?:ps)?|[mµμ]?mol|[kM]?Ω|mmHg|IU|dB|px|dpi|ppm|rpm)"
)
_UNIT = (
    rf"{_SYMBOL}[²³]?(?:/(?:{_SYMBOL}|[hs]|min)[²³]?)?(?![\w'’]|\.\w)"
    rf"|°(?: ?[CF]\b)?|(?<=\d)[kKMGT]\b|[‰℃℉]|%%|%(?![sd]\b|\d)|{_CURRENCY}(?! ?\d)"
)
_PHONE = (
    r"(?:\+\d{1,3}|0\d{1,4}|\(\d{2,4}\))(?:[ .-]?\(\d{1,4}\))?(?:[ \xa0.-]\d{1,8}+){2,8}+"
    r"|\d{1,4}+(?: \d{2,4}+){3,8}+(?<! \d{3})"
)
NUMBER = (
    rf"{_PHONE}|(?:(?<![\w)%.,+-])[-+−±~≈≤≥#])?(?:{_CURRENCY}[-−]?)?(?:(?<![\w.)])\.)?{DIGITS}"
    rf"(?:[ \xa0\u202f]?(?:{_UNIT}))?"
)

# In the order in which they are tried. A model file stores these names.
BY_KIND = {
    "tag": rf"{TAG}|{TIME_STAMP}|\[\d{{1,3}}\]",  # the last is a citation
    "emoji": EMOJI,
    "address": ADDRESS,
    "placeholder": PLACEHOLDER,
    "number": NUMBER,
}
