"""CTranslate2 with int8 weights at a Transformer's shape, as a yardstick of decoding speed.

The weights are random, so the output is nonsense. Its length is forced, so that it takes as many
steps as a trained model would on average.
"""

from pathlib import Path
from statistics import mean
from typing import NamedTuple

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec

from . import bpe


class Shape(NamedTuple):
    layers: tuple[int, int]  # of the encoder and the decoder
    heads: int
    width: int
    inner_width: int


class Tiny:
    """Transformer-Tiny on one thread, with its vocabulary learnt from `training_text`."""

    def __init__(self, training_text: list[str], references: list[str], folder: Path) -> None:
        self._subwords = bpe.learn(training_text)
        self.output_length = round(mean(map(len, self._subwords.encode(references, add_eos=True))))
        self._translator = _translator(
            bpe.pieces(self._subwords), Shape((4, 4), 4, 128, 256), folder
        )

    def translate(self, sentences: list[str]) -> list[str]:
        """Text to text at beam 5, in batches of 64 sentences of like length."""
        results = self._translator.translate_batch(
            [self._subwords.encode(sentence, out_type=str) for sentence in sentences],
            beam_size=5,
            max_batch_size=64,
            min_decoding_length=self.output_length,
            max_decoding_length=self.output_length,
        )
        return [self._subwords.decode_pieces(result.hypotheses[0]) for result in results]


class Firefox:
    """The shape of Firefox's models on one thread: 32,000 pieces and a shortlist of 2,000."""

    def __init__(self, training_text: list[str], folder: Path) -> None:
        self._subwords = bpe.learn(training_text, 32_000)
        pieces = bpe.pieces(self._subwords)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "vmap.txt").write_text("\t" + " ".join(pieces[:2000]) + "\n", encoding="utf-8")
        self._translator = _translator(pieces, Shape((6, 2), 8, 256, 1536), folder)

    def translate(self, sentences: list[str]) -> list[str]:
        """Text to text at beam 1, in sorted batches of 32. Output is 1.15 times as long."""
        sources = sorted((self._subwords.encode(s, out_type=str) for s in sentences), key=len)
        outputs = []
        for start in range(0, len(sources), 32):
            batch = sources[start : start + 32]
            length = round(1.15 * mean(map(len, batch)))
            results = self._translator.translate_batch(
                batch,
                beam_size=1,
                min_decoding_length=length,
                max_decoding_length=length,
                use_vmap=True,
            )
            outputs += [self._subwords.decode_pieces(result.hypotheses[0]) for result in results]
        return outputs


def _translator(vocabulary: list[str], shape: Shape, folder: Path) -> ctranslate2.Translator:
    folder.mkdir(parents=True, exist_ok=True)
    _random_model(vocabulary, shape).save(str(folder))
    return ctranslate2.Translator(
        str(folder), compute_type="int8", inter_threads=1, intra_threads=1
    )


def _random_model(vocabulary: list[str], shape: Shape) -> TransformerSpec:
    width, inner = shape.width, shape.inner_width
    random = np.random.default_rng(0)

    def weights(outputs: int, inputs: int) -> np.ndarray:
        return random.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)

    model = TransformerSpec.from_config(shape.layers, shape.heads)
    encoder, decoder = model.encoder, model.decoder
    tied = weights(len(vocabulary), width)
    encoder.embeddings[0].weight = decoder.embeddings.weight = decoder.projection.weight = tied

    norms = [encoder.layer_norm, decoder.layer_norm]
    linears = []  # (layer, outputs, inputs); the attention layers fuse their projections
    for layer in [*encoder.layer, *decoder.layer]:
        query_key_value, output = layer.self_attention.linear
        linears += [(query_key_value, 3 * width, width), (output, width, width)]
        linears += [
            (layer.ffn.linear_0, inner, width),
            (layer.ffn.linear_1, width, inner),
        ]
        norms += [layer.self_attention.layer_norm, layer.ffn.layer_norm]
    for layer in decoder.layer:
        query, key_value, output = layer.attention.linear
        linears += [(query, width, width), (key_value, 2 * width, width), (output, width, width)]
        norms.append(layer.attention.layer_norm)
    for linear, outputs, inputs in linears:
        linear.weight, linear.bias = weights(outputs, inputs), np.zeros(outputs, np.float32)
    for norm in norms:
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    model.register_source_vocabulary(vocabulary)
    model.register_target_vocabulary(vocabulary)
    model.validate()
    model.optimize(quantization="int8")
    return model
