"""Translate varied English into French with T5, as more training data for `en-fr`.

    pip install ctranslate2 transformers
    python recipes/teacher.py --data DIR -o teacher.tsv --model google-t5/t5-base --device cuda

It reads the English that `english_texts` lists, and any `--english FILE` of text TAB source. It
writes English TAB French TAB source. The search is greedy, among the pieces that occur in French or
in the English. On a CPU it runs in CTranslate2 with int8 weights, where google-t5/t5-small
translates about 1,000 words a second and T5-base a quarter of that. The path for a GPU has been run
on a CPU only.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from commands import parser
from sentencepiece import SentencePieceProcessor

from glotta.data import read_conversations, read_lines
from glotta.documents.loops import seems_to_loop

PREFIX = "translate English to French: "
LEAST_LOG_PROB = -0.62  # for each token
LONGEST = 100  # pieces of a source
START, END, UNKNOWN = 0, 1, 2

Outputs = list[tuple[list[int], float]]  # tokens without the end mark, and their mean log_prob
Teacher = Callable[[list[list[int]]], Outputs]


def open_texts(data: Path) -> Iterator[tuple[str, str]]:
    """Varied English: each text with the name of its source."""
    for line in read_lines(data / "enfr/teacher.tsv.xz"):
        english, _, source = line.split("\t")
        yield english, source
    for path in sorted(data.glob("english/*.txt.xz")):
        yield from ((line, path.name.split(".")[0]) for line in read_lines(path))


def english_texts(data: Path) -> Iterator[tuple[str, str]]:
    yield from open_texts(data)
    for line in read_lines(data / "wikitext-2/train.txt.xz"):
        for sentence in re.findall(r"[A-Z].*? \.(?= [A-Z]| *$)", line):
            if "<unk>" not in sentence:
                yield detokenised(sentence), "wikitext"
    for turns in read_conversations(data / "dialogue/selfdialogue.train.jsonl.xz"):
        for turn in turns:
            if re.fullmatch(r"[A-Z][^.!?]{20,}[.!?]", turn):
                yield turn, "selfdialogue"
    for line in read_lines(data / "enfr/tatoeba.train.tsv.xz"):
        if "you" in (english := line.split("\t")[0]).lower():  # its own French often says tu
            yield english, "tatoeba"


def detokenised(sentence: str) -> str:
    sentence = re.sub(r'" (.*?) "', r'"\1"', re.sub(r" @(.)@ ", r"\1", sentence))
    return re.sub(r" (?=[,.;:!?%)\]]|')|(?<=[(\[$£]) ", "", sentence)


def on_cpu(name: str, pieces: SentencePieceProcessor, french: list[int], work: Path) -> Teacher:
    import ctranslate2

    folder = work / Path(name).name
    ctranslate2.converters.TransformersConverter(name).convert(folder, None, "int8", force=True)
    own = (f"{piece}\t{piece}\n" for piece in pieces.id_to_piece([*range(len(pieces))]))
    always = " ".join(pieces.id_to_piece(french))
    (folder / "vmap.txt").write_text("".join([f"\t{always}\n", *own]), encoding="utf-8")
    model = ctranslate2.Translator(str(folder))

    def translate(sources: list[list[int]]) -> Outputs:
        results = model.translate_batch(
            [pieces.id_to_piece(source) for source in sources],
            beam_size=1,
            max_batch_size=64,
            max_decoding_length=2 * len(sources[-1]),
            return_scores=True,
            use_vmap=True,
        )
        return [(pieces.piece_to_id(r.hypotheses[0]), r.scores[0]) for r in results]

    return translate


def gpu_model(kind: Any, name: str, device: str, **settings: Any) -> Any:
    """Fused attention is built for many queries, and decoding has one."""
    dtype = "float32" if device == "cpu" else "bfloat16"
    return kind.from_pretrained(name, dtype=dtype, attn_implementation="eager", **settings).to(
        device
    )


def on_gpu(name: str, french: list[int], device: str) -> Teacher:
    import torch
    from transformers.models.t5.modeling_t5 import T5ForConditionalGeneration, T5LayerNorm

    model = gpu_model(T5ForConditionalGeneration, name, device)
    T5LayerNorm.forward = lambda self, x: torch.rms_norm(  # one kernel in place of seven
        x, self.weight.shape, self.weight, self.variance_epsilon
    )

    @torch.inference_mode()
    def translate(sources: list[list[int]]) -> Outputs:
        longest = len(sources[-1])
        given = torch.tensor([s + [START] * (longest - len(s)) for s in sources], device=device)
        barred = torch.full([model.config.vocab_size], -torch.inf, device=device)
        barred[french] = barred[given.unique()] = 0
        mask = given != START
        encoded, cache = model.encoder(given, mask)[0], None
        rows = torch.arange(len(given), device=device)
        outputs = given.new_zeros(len(given), 2 * longest + 1)
        totals, going = barred.new_zeros(len(given)), torch.ones_like(rows, dtype=torch.bool)
        for step in range(2 * longest):
            result = model(
                None,
                mask,
                outputs[rows, step, None],
                encoder_outputs=(encoded,),
                past_key_values=cache,
            )
            logits = result.logits[:, 0] + barred.to(model.dtype)
            log_probs, tokens = logits.log_softmax(-1).max(-1)
            outputs[rows, step + 1], cache = tokens, result.past_key_values
            totals[rows] += log_probs * going
            going &= tokens != END
            if (left := int(going.sum())) <= len(given) // 500:  # the last few mostly loop
                break
            if left < 0.75 * len(rows):
                kept = going.nonzero()[:, 0]
                cache.batch_select_indices(kept)
                rows, going, encoded, mask = rows[kept], going[kept], encoded[kept], mask[kept]
        ended = [row[1 : row.index(END)] if END in row else [] for row in outputs.tolist()]
        return [(row, n / (len(row) + 1)) for row, n in zip(ended, totals.tolist(), strict=True)]

    return translate


def checked(english: str, french: str, log_prob: float) -> str | None:
    """The translation, if nothing is wrong on the face of it. T5 has no piece for À or Ç."""
    french = re.sub(r"(?<=\b[ldLD]['’]) ", "", " ".join(french.split()))
    french = re.sub(r"⁇ a\b", "Ça", french)
    french = re.sub(r"(^|[.!?:«\"] ?)⁇ ", r"\1À ", french)
    given, words = (re.findall(r"[^\W\d]+", text) for text in (english, french))
    copied = sum(word.islower() and word in given for word in words)
    sound = (
        log_prob > LEAST_LOG_PROB
        and "⁇" not in french
        and sorted(filter(str.isdigit, english)) == sorted(filter(str.isdigit, french))
        and copied <= max(1, 0.3 * len(words))
        and 0.8 * len(english) - 8 < len(french) < 1.7 * len(english) + 12
        and not seems_to_loop(english, french)
    )
    return french if sound else None


def batches(sources: list[list[int]], tokens: int) -> Iterator[list[int]]:
    """The indexes of sources of like length, the longest last."""
    batch: list[int] = []
    for index in sorted(range(len(sources)), key=lambda i: len(sources[i])):
        if len(sources[index]) <= LONGEST and UNKNOWN not in sources[index]:
            batch.append(index)
            if len(batch) * len(sources[index]) >= tokens:
                yield batch
                batch = []
    yield from filter(None, [batch])


def main() -> None:
    from transformers.utils import cached_file

    options = parser(__doc__, "teacher")
    options.add_argument("--english", type=Path, nargs="*", default=[], help="more to translate")
    options.add_argument(
        "--part", type=int, nargs=2, default=(0, 1), help="such as 0 3, for 3 runs"
    )
    options.add_argument("--model", default="google-t5/t5-base")
    options.add_argument("--device", default="cpu")
    arguments = options.parse_args()
    data, name = arguments.data, arguments.model

    pieces = SentencePieceProcessor(cached_file(name, "spiece.model"))
    paths = data / "enfr/europarl-2009.tsv.xz", data / "enfr/wiktionary.tsv.xz"
    known = [line.split("\t")[1] for path in paths for line in read_lines(path)]
    known += [line.split("\t")[1] for line in read_lines(data / "enfr/tatoeba.train.tsv.xz")]
    french = [END, *Counter(token for tokens in pieces.encode(known) for token in tokens)]
    if arguments.device == "cpu":
        teacher, tokens = on_cpu(name, pieces, french, arguments.work), 10_000
    else:
        teacher, tokens = on_gpu(name, french, arguments.device), 120_000

    more = [line.split("\t") for path in arguments.english for line in read_lines(path)]
    part, parts = arguments.part
    texts = [*dict([*more, *english_texts(data)]).items()][part::parts]
    sources = pieces.encode([PREFIX + english for english, _ in texts], add_eos=True)
    with arguments.output.open("w", encoding="utf-8") as output:
        for batch in batches(sources, tokens):
            for index, (found, log_prob) in zip(
                batch, teacher([sources[i] for i in batch]), strict=True
            ):
                english, source = texts[index]
                text = pieces.decode([min(token, len(pieces) - 1) for token in found])
                if translation := checked(english, text, log_prob):
                    print(english, translation, source, sep="\t", file=output)
            print(f"Up to {len(sources[batch[-1]])} pieces are done.", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
