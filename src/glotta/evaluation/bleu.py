"""BLEU with the tokenizer that the references' language needs."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sacrebleu.metrics.bleu import BLEU

# The script tells the language well enough, and a model need not know its own.
# sacreBLEU's tokenizer: (a script, the share of the characters that shows it)
_SCRIPTS = {
    "ja-mecab": ("[\u3040-\u30ff]", 0.1),
    "ko-mecab": ("[\uac00-\ud7af]", 0.25),
    "zh": ("[\u3400-\u9fff]", 0.25),
    "char": ("[\u0e00-\u109f\u1780-\u17ff]", 0.25),  # Thai, Lao, Tibetan, Burmese, Khmer
}


def bleu_for(references: Sequence[str]) -> BLEU:
    """The metric. Where MeCab is not installed, characters stand in, as the signature says."""
    sample = "".join(references[:: len(references) // 1000 + 1])
    for tokenizer, (script, share) in _SCRIPTS.items():
        if len(re.findall(script, sample)) > share * len(sample):
            with suppress(RuntimeError):
                return BLEU(force=True, tokenize=tokenizer)
            return BLEU(force=True, tokenize="char")
    return BLEU(force=True)
