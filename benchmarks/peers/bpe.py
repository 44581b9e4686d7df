"""The subword vocabulary that the translation peers share."""

import io

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

SIZE = 4000


def learn(text: list[str], size: int = SIZE) -> SentencePieceProcessor:
    """A BPE model of at most `size` pieces, learnt on one thread."""
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    return SentencePieceProcessor(model_proto=model.getvalue(), num_threads=1)


def pieces(model: SentencePieceProcessor) -> list[str]:
    """The vocabulary in order: `<unk>`, `<s>`, `</s>`, then the learnt pieces."""
    return [model.id_to_piece(index) for index in range(len(model))]
