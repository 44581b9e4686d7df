"""A model's scores, each with its unit and what it means."""

from typing import Any, NamedTuple

from glotta.evaluation.report.html import Html, section, table, tag


class _Meaning(NamedTuple):
    name: str
    text: str
    unit: str = "%"
    better: str = "higher"


def _count(name: str, text: str) -> _Meaning:
    return _Meaning(name, text, "", "")


def _error(name: str, text: str, unit: str = "%") -> _Meaning:
    return _Meaning(name, text, unit, "lower")


_EDITS = "Edits from an output to its nearest reference, for each 100"
_MEANINGS = {
    "bleu": _Meaning(
        "BLEU",
        "Runs of up to four words that outputs share with the references. Compare it only on the "
        "same data: good translations often score under 50.",
        " of 100",
    ),
    "chrf": _Meaning("chrF", "Runs of characters shared, so a near miss counts too.", " of 100"),
    "exact_match": _Meaning("Exact match", "Outputs that equal a reference."),
    "word_error": _error("Word error", "Words whose output equals none of their references."),
    "phoneme_error": _error("Phoneme error", f"{_EDITS} symbols."),
    "character_error": _error("Character error", f"{_EDITS} characters."),
    "pairs": _count("Pairs", "Of a source and its reference, the right output."),
    "sources": _count("Distinct sources", "A source may have several references."),
    "taught_sources": _count(
        "Taught sources", "Answered from the model's own training pairs, so no test of it."
    ),
    "accuracy": _Meaning("Accuracy", "Texts that got their true label."),
    "macro_f1": _Meaning("Macro F1", "The mean F1 of the labels, so rare ones count fully."),
    "micro_f1": _Meaning("Micro F1", "F1 over all the labels given, so common ones count most."),
    **{
        f"{key}_at_{k}": _Meaning(f"{key.title()} at {k}", text.format(k=k))
        for key, text in (
            ("precision", "The share of a text's top {k} labels that are true."),
            ("recall", "The share of the true labels that are in a text's top {k}."),
        )
        for k in (1, 3, 5)
    },
    "examples": _count("Examples", "Labelled texts that were tried."),
    "perplexity": _error(
        "Perplexity", "The model is as unsure of each word as of a choice among this many.", ""
    ),
    "perplexity_by_line": _error("Perplexity by line", "The same, with each line read alone.", ""),
    "bits_per_byte": _error(
        "Bits per byte", "The size of the text if the model compressed it. Plain text has 8.", ""
    ),
    "top1_accuracy": _Meaning(
        "Next word, first", "Words suggested first before a letter is typed."
    ),
    "top3_accuracy": _Meaning("Next word, in three", "Words then among the three suggestions."),
    "keystrokes_saved": _Meaning(
        "Keystrokes saved", "With three suggestions shown, where one key takes a word and a space."
    ),
    "lines": _count("Lines", "In the data."),
    "words": _count("Words", "In the data."),
    "unknown_words": _count("Unknown words", "Outside the model's vocabulary."),
    "typed_words": _count("Typed words", "The sample on which suggestions were tried."),
    "true_reply_first": _Meaning(
        "True reply first", "Turns at which it prefers the true reply to up to nine others."
    ),
    "commonest_reply_share": _error("Commonest reply", "Turns that got its one commonest reply."),
    "distinct_replies": _Meaning("Distinct replies", "Its different replies, for each 100 turns."),
    "declined": _Meaning("Declined", "Questions to which it said that it does not know.", "%", ""),
    "turns": _count("Turns", "At which it was asked to reply."),
}


def scores_section(summary: dict[str, Any], data_lines: list[str]) -> Html:
    rows, signatures = [], []
    for key, value in summary.items():
        name, text, unit, better = _MEANINGS.get(key) or _count(key.replace("_", " "), "")
        if isinstance(value, int | float):
            figure = f"{value:,}" if isinstance(value, int) else f"{value:,.{1 if unit else 2}f}"
            advice = f" {better.title()} is better." if better else ""
            rows.append((name, tag("b", figure + unit), text + advice))
        elif key.endswith("_signature"):
            scored = _MEANINGS[key.removesuffix("_signature")].name
            signatures.append(tag("p", f"sacreBLEU's signature for {scored}: {value}"))
    return section(
        "Scores", " ".join(data_lines), table(["Score", "Value", "Meaning"], rows), *signatures
    )
