"""What a request may ask for, and how the server refuses."""

BODY_BYTES = 2_000_000
CHARACTERS = 200_000  # in all the texts of a request
ITEMS = 1000
PROMPT_CHARACTERS = 10_000  # of a text to continue, or of a conversation
MAPPED_CHARACTERS = 2000  # of a pair whose attention is wanted
MAPPED_SENTENCES = 30  # of a request
GLOSSARY_CHARACTERS = 50_000
BEAM = 20
ALTERNATIVES = 10
TOP = 50
OUTPUT_TOKENS = 1000
REQUESTS_IN_FLIGHT = 256
HEADER_SECONDS, BODY_SECONDS = 10, 30
DOWNLOADS, DOWNLOAD_BYTES, DOWNLOAD_SECONDS = 1000, 100_000_000, 600  # of files that wait


class Refusal(Exception):
    """Becomes the answer `{"error": message}`."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def overloaded() -> Refusal:
    return Refusal("The server is busy. Try again in a moment.", 503)


def listed(texts: str | list[str], most_characters: int = CHARACTERS) -> list[str]:
    """One text or several as a list, if they are within the limits."""
    items = [texts] if isinstance(texts, str) else texts
    for size, limit in (len(items), ITEMS), (sum(map(len, items)), most_characters):
        if size > limit:
            raise Refusal(f"Invalid request: request ({size}) exceeds text limit ({limit})")
    return items
