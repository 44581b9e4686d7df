"""Build the built-in `en` model. It takes about a quarter of an hour on one core.

    python recipes/en.py --data DIR -o src/glotta/models/builtin/en.glotta

It reads the English of DIR/enfr/{tatoeba.train,tatoeba.dev,diabla}.tsv.xz, the conversations in
DIR/dialogue/selfdialogue.{train,dev}.jsonl.xz, and DIR/wikitext-2/train.txt.xz.
docs/models/en.md names the sources. No test set is read.
"""

import random
import re
from pathlib import Path

from commands import parser, train, write

from glotta.data import read_conversations, read_lines, read_pairs

TIME = "14m"
CONVERSATION_SHARE = 0.6  # most are about films, music and sport

Passage = list[str]  # lines that belong together


def sentences(path: Path) -> list[Passage]:
    return [[text] for text in dict.fromkeys(english for english, _ in read_pairs(path))]


def conversations(path: Path) -> list[Passage]:
    return [list(turns) for turns in read_conversations(path)]


def encyclopedia(path: Path) -> list[Passage]:
    """The sentences that have no `<unk>`, with their punctuation joined to their words again."""
    found = []
    for paragraph in read_lines(path):
        for sentence in re.findall(r"(?<=[.\n] )[A-Z].*? \.(?= |$)", f"\n{paragraph}"):
            if not re.search(r'<unk>|["=\[]', sentence):
                sentence = re.sub(r" @(.)@ ", r"\1", sentence)
                found.append([re.sub(r" (?=[.,;:!?)%]|'s\b|' |'t\b)|(?<=[($£]) ", "", sentence)])
    return found


def mixed(passages: list[Passage], generator: random.Random) -> list[str]:
    generator.shuffle(passages)
    return [line.replace("’", "'") for passage in passages for line in passage]


def main() -> None:
    arguments = parser(__doc__, "en").parse_args()
    data, generator = arguments.data, random.Random(1)
    talk = conversations(data / "dialogue/selfdialogue.train.jsonl.xz")
    everyday = sentences(data / "enfr/tatoeba.train.tsv.xz") + sentences(
        data / "enfr/diabla.tsv.xz"
    )
    passages = generator.sample(talk, round(CONVERSATION_SHARE * len(talk))) + everyday
    passages += encyclopedia(data / "wikitext-2/train.txt.xz")
    valid = sentences(data / "enfr/tatoeba.dev.tsv.xz")
    valid += conversations(data / "dialogue/selfdialogue.dev.jsonl.xz")[:100]
    text, valid_text = (
        write(arguments.work / name, mixed(each, generator))
        for name, each in (("train.txt", passages), ("valid.txt", valid))
    )
    train("lm", text, "--valid", valid_text, "--time", TIME, "--threads", 1, "-o", arguments.output)


if __name__ == "__main__":
    main()
