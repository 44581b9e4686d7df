"""CTranslate2 with int8 weights at Transformer-Tiny's shape, as a yardstick of decoding speed.

The weights are random, so the output is nonsense. Its length is forced to the references' mean,
end mark included, so that it takes as many steps as a trained model would on average.
"""

from pathlib import Path
from statistics import mean

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec

from . import bpe

LAYERS = 4
HEADS = 4
WIDTH = 128
INNER_WIDTH = 256


class Tiny:
    """A translator on one thread, with its vocabulary learnt from `training_text`."""

    def __init__(self, training_text: list[str], references: list[str], folder: Path) -> None:
        self._subwords = bpe.learn(training_text)
        self.output_length = round(mean(map(len, self._subwords.encode(references, add_eos=True))))
        folder.mkdir(parents=True, exist_ok=True)
        _random_model(bpe.pieces(self._subwords)).save(str(folder))
        self._translator = ctranslate2.Translator(
            str(folder), compute_type="int8", inter_threads=1, intra_threads=1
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


def _random_model(vocabulary: list[str]) -> TransformerSpec:
    random = np.random.default_rng(0)

    def weights(outputs: int, inputs: int) -> np.ndarray:
        return random.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)

    model = TransformerSpec.from_config(LAYERS, HEADS)
    encoder, decoder = model.encoder, model.decoder
    tied = weights(len(vocabulary), WIDTH)
    encoder.embeddings[0].weight = decoder.embeddings.weight = decoder.projection.weight = tied

    norms = [encoder.layer_norm, decoder.layer_norm]
    linears = []  # (layer, outputs, inputs); the attention layers fuse their projections
    for layer in [*encoder.layer, *decoder.layer]:
        query_key_value, output = layer.self_attention.linear
        linears += [(query_key_value, 3 * WIDTH, WIDTH), (output, WIDTH, WIDTH)]
        linears += [
            (layer.ffn.linear_0, INNER_WIDTH, WIDTH),
            (layer.ffn.linear_1, WIDTH, INNER_WIDTH),
        ]
        norms += [layer.self_attention.layer_norm, layer.ffn.layer_norm]
    for layer in decoder.layer:
        query, key_value, output = layer.attention.linear
        linears += [(query, WIDTH, WIDTH), (key_value, 2 * WIDTH, WIDTH), (output, WIDTH, WIDTH)]
        norms.append(layer.attention.layer_norm)
    for linear, outputs, inputs in linears:
        linear.weight, linear.bias = weights(outputs, inputs), np.zeros(outputs, np.float32)
    for norm in norms:
        norm.gamma, norm.beta = np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)

    model.register_source_vocabulary(vocabulary)
    model.register_target_vocabulary(vocabulary)
    model.validate()
    model.optimize(quantization="int8")
    return model
