"""Sample English from GPT-2, for `teacher.py` to translate. The open corpora hold little news.

    pip install transformers
    python recipes/teacher_english.py --data DIR -o sampled.tsv --device cuda

Each sample goes on from a few words of real text, and its whole sentences are kept. It writes
lines of English TAB genre. It is sized for a GPU, but has been run on a CPU only, and no built-in
model has read its output.
"""

import random
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import torch
from commands import matches, parser
from teacher import gpu_model, open_texts
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.cache_utils import Cache, DynamicLayer

from glotta.text.tokenizers import straight_quotes

LENGTH = 104  # tokens of a sample, with its prompt
TEMPERATURE = 0.9
LEAST_LOG_RATIO = -7.5  # of a token's chance to the likeliest one's
SENTENCE_END = re.compile(
    r"\n+|<\|endoftext\|>|(?:(?<=[a-z\d)]{3}[.!?])|(?<= [a-z]{2}[.!?])|(?<=[.!?]\")) +(?=[A-Z\"])"
)
SENTENCE = re.compile(r"\"?[A-Z][\w'-]*,? (?:[\w,;:'\"%$£€()–.-]+ ){2,45}[\w'\"%)-]+[.!?]\"?")


class Genre(NamedTuple):
    share: float  # of the samples
    prompt_tokens: int
    sources: str  # of the prompts
    lines: str  # a pattern for those of their lines that serve


GENRES = {
    "news": Genre(0.62, 8, "wikinews onestopenglish gum*", r".{50}"),
    "prose": Genre(
        0.2, 8, "dolly wikivoyage storybooks govuk* dialogue-topical* recipes*", ".{50}"
    ),
    "scenes": Genre(
        0.18,
        52,
        "image-descriptions",
        r"(?=.{30,110}$)(?:An?|Two|Three|Several) (?:[\w,-]+ ){0,4}"
        r"(?:\w*m[ae]n|people|person|boys?|girls?|child|children|dogs?|\w+ers)\b",
    ),
}


class Preallocated(DynamicLayer):
    """Keys and values that are written in place. Appending would copy them all at each step."""

    def update(self, keys, values, *_, **__):
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
            self.both = keys.new_empty(2, *keys.shape[:2], LENGTH, keys.shape[3])
        start = self.get_seq_length()
        end = start + keys.shape[2]
        self.both[0, :, :, start:end], self.both[1, :, :, start:end] = keys, values
        self.keys, self.values = self.both[:, :, :, :end]
        return self.keys, self.values


@torch.inference_mode()
def continued(model: AutoModelForCausalLM, prompts: list[list[int]]) -> list[list[int]]:
    tokens = torch.tensor(prompts, device=model.device)
    drawn = [tokens[:, 1:]]
    cache = Cache(layer_class_to_replicate=Preallocated)
    for _ in range(LENGTH - len(prompts[0])):
        logits = model(tokens, past_key_values=cache, logits_to_keep=1).logits[:, 0]
        logits = logits - logits.amax(1, keepdim=True)
        chances = (logits / TEMPERATURE).exp_().masked_fill_(logits < LEAST_LOG_RATIO, 0)
        tokens = torch.multinomial(chances.float(), 1)
        drawn.append(tokens)
    return torch.cat(drawn, 1).tolist()


def sentences(sample: str) -> Iterator[str]:
    """The whole, plain sentences. The last is cut short."""
    for text in SENTENCE_END.split(straight_quotes(sample))[:-1]:
        if text.count('"') == 1:
            text = text.strip('"')
        paired = text.count('"') % 2 == 0 and text.count("(") == text.count(")")
        if paired and not re.search(r"[a-z]\.[A-Z]", text) and SENTENCE.fullmatch(text):
            yield text


def main() -> None:
    options = parser(__doc__, "teacher")
    options.add_argument("--model", default="openai-community/gpt2")
    options.add_argument("--device", default="cpu")
    options.add_argument("--samples", type=int, default=500_000)
    options.add_argument("--batch", type=int, default=5000, help="samples at once; each takes 5 MB")
    options.add_argument("--seed", type=int, default=1)
    arguments = options.parse_args()
    torch.manual_seed(arguments.seed)
    generator = random.Random(arguments.seed)

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = gpu_model(
        AutoModelForCausalLM,
        arguments.model,
        arguments.device,
        activation_function="gelu_pytorch_tanh",
    )
    texts = [*open_texts(arguments.data)]
    with arguments.output.open("w", encoding="utf-8") as output:
        for name, genre in GENRES.items():
            own = {s for s in {s for _, s in texts} if matches(s, genre.sources)}
            lines = [f"{t}\n\n" for t, s in texts if s in own and re.match(genre.lines, t)]
            encoded = tokenizer(lines)["input_ids"]
            for _ in range(round(genre.share * arguments.samples / arguments.batch)):
                prompts = [
                    [tokenizer.eos_token_id, *chain(*generator.choices(encoded, k=8))]
                    for _ in range(arguments.batch)
                ]
                drawn = continued(model, [prompt[: genre.prompt_tokens] for prompt in prompts])
                for sample in tokenizer.backend_tokenizer.decode_batch(drawn, False):
                    output.writelines(f"{text}\tsampled-{name}\n" for text in sentences(sample))
                output.flush()


if __name__ == "__main__":
    main()
