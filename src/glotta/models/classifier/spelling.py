"""The scorer for languages: a `spelling` model's arrays, as its kernels take them."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, entry_point, setting_up, stays_uncompiled, uncompiled
from glotta.kernels.pinned import pin
from glotta.models.classifier.answers import Room, find_spans, predict, room_for
from glotta.models.classifier.fit import MEASURES, NORMS, OUTCOMES
from glotta.models.classifier.postings import PackedTable
from glotta.models.classifier.rows import LINE
from glotta.models.classifier.scorer import Scorer
from glotta.models.classifier.softmax import EXCLUDED
from glotta.models.classifier.verdict import Judge
from glotta.models.classifier.votes import VoteTables
from glotta.models.file import ModelFile
from glotta.text.features import MAX_ORDER, UNFOLDED, encode_all, measure
from glotta.text.folding import MAX_PARTS, folding

_LONE_WORD = -8.0
_ROOM, _SHORT = 1 << 19, 1 << 12  # characters
# Uncompiled, for 256 columns or fewer. Spans take about three times as long for a character.
_SECONDS_A_CHARACTER, _SECONDS_A_TEXT = 1e-4, 0.015


class _ShortCall:
    """A call of `predict` on one short text, laid out once: making it takes longer than it does."""

    def __init__(self, tables: Any, judge: Judge, width: int) -> None:
        codes, lengths = np.zeros(_SHORT + 1, np.uint32), np.zeros(1, np.int64)
        answers = np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32)
        self.text, self.length = codes.data.cast("B"), lengths.data
        self.column, self.probability = (answer[0].data for answer in answers)
        self._pinned: list[Any] = [tables, judge, room_for(_SHORT, width)]
        self._arrays = codes[1:], lengths, *answers  # after the byte order mark
        self.run = entry_point(predict, *self._pinned, *self._arrays)
        self.choose(judge, None)

    def choose(self, judge: Judge, bias: Array | None) -> None:
        self._pinned[1], self.bias = judge, bias
        self.arguments = (*map(operator.index, self._pinned), *self._arrays)


class SpellingScorer(Scorer):
    """Reads the arrays of a `spelling` model and runs its kernels.

    They answer with columns, and `owners` gives each column's label.
    """

    no_answer = "und"

    def __init__(self, file: ModelFile, label_count: int) -> None:
        extras = file.array("owners", np.int32, None)
        if not ((extras >= 0) & (extras < label_count)).all():
            raise ModelError("a column belongs to no label")
        self.owners = np.concatenate([np.arange(label_count, dtype=np.int32), extras])
        columns = len(self.owners)
        logit_scale = file.array("sharpness", np.float32, 2)
        if not ((logit_scale >= 0) & (logit_scale <= 10)).all():
            raise ModelError("its calibration is out of range")
        lenient = bool(file.settings.get("lenient"))
        self.folding = folding(True, lenient)

        def optional(name: str, dtype: type, absent: int, *shape: Any) -> Array:
            if name not in file.arrays:
                return np.zeros((absent, *shape[1:]), dtype)
            if not (np.abs(array := np.array(file.array(name, dtype, *shape))) < 1e6).all():
                raise ModelError(f"its array {name!r} is out of range")
            return array

        network = optional("fit", np.float32, 0, None, MEASURES + 1 + OUTCOMES)
        norms = optional("norms", np.float32, 0, columns, NORMS)
        if len(network) > LINE or (len(network) and not len(norms)):
            raise ModelError("its array 'fit' is too large, or has no norms")
        self._packed = [PackedTable(file, name, columns) for name in ("words", "grams")]
        self._width = self._packed[0].width
        by_column = np.zeros((3, self._width), np.float32)
        priors, self._offsets, unlisted = by_column[:, :columns]
        by_column[0] = EXCLUDED
        self._offsets[:] = optional("offsets", np.float32, columns, columns)
        priors[:] = file.array("bias", np.float32, label_count)[self.owners] + self._offsets
        unlisted[:] = file.array("unlisted", np.float32, columns)
        neighbours = optional("neighbours", np.int32, 0, None, 2)
        prior = by_column[0]
        self._free = Judge(
            self.owners, label_count, prior, prior, False, norms, network.T.copy(), neighbours
        )
        self._judges = lru_cache(maxsize=64)(self._judge)
        self._constants: tuple[Any, ...] = (
            by_column[2],
            *logit_scale.tolist(),
            _LONE_WORD if lenient else 0.0,
        )
        self._whole: VoteTables | None = None
        self._rooms: list[Room] = []
        self._calls: list[_ShortCall] = []
        if not (stays_uncompiled() and all(table.has_blocks for table in self._packed)):
            self.tables()

    def tables(self) -> VoteTables:
        """The whole model, for compiled kernels. It is unpacked on first use."""
        if self._whole is None:
            with setting_up:
                self._whole = self._whole or self._tables(*(t.whole() for t in self._packed))
        return self._whole

    def judge(self, bias: Array) -> Judge:
        """For a choice among the labels whose bias is not EXCLUDED."""
        return self._judges(bias.tobytes())

    def predict(self, codes: Array, lengths: Array, bias: Array, *answers: Array) -> None:
        self._run(predict, codes, lengths, self.judge(bias), *answers)

    def predict_one(self, text: str, bias: Array) -> tuple[int, float]:
        if self._whole is None or len(text) > _SHORT:
            return super().predict_one(text, bias)
        try:
            call = self._calls.pop()
        except IndexError:
            call = _ShortCall(self._whole, self.judge(bias), self._width)
        if call.bias is not bias:
            call.choose(self.judge(bias), bias)
        wide = text.encode("utf-32", "surrogatepass")
        call.text[: len(wide)], call.length[0] = wide, len(text)
        is_done = call.run(*call.arguments) != UNFOLDED
        answer = call.column[0], call.probability[0]
        self._calls.append(call)
        return answer if is_done else super().predict_one(text, bias)

    def spans(self, codes: Array, lengths: Array, bias: Array) -> tuple[Array, Array, Array]:
        """What `find_spans` writes."""
        most = len(codes) * MAX_PARTS + len(lengths)
        spans, probabilities = np.empty((most, 3), np.int32), np.empty(most, np.float32)
        bounds = np.zeros(len(lengths) + 1, np.int64)
        self._run(find_spans, codes, lengths, self.judge(bias), spans, probabilities, bounds)
        return spans[: bounds[-1]], probabilities[: bounds[-1]], bounds

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        distinct, places = np.unique(np.array(words, object), return_inverse=True)
        bias = np.full(self._free.label_count, EXCLUDED)
        bias[self.owners[[label, rival]]] = 0
        judge = self._judge(bias.tobytes(), network=self._free.network[:, :0].copy())
        found, shares = np.empty((len(distinct), 2), np.int32), np.empty((len(distinct), 2), "f4")
        texts = distinct.tolist()
        self._run(predict, encode_all(texts), measure(texts), judge, found, shares, lone_word=0.0)
        signs = np.where(self.owners[found[:, 0]] == self.owners[label], 1, -1)
        return np.asarray((-np.diff(np.log(shares.clip(1e-12)))[:, 0] * signs)[places])

    def _run(
        self, kernel: Any, codes: Array, lengths: Array, judge: Judge, *answers: Array, **rules: Any
    ) -> None:
        seconds = len(codes) * _SECONDS_A_CHARACTER * (3 if kernel is find_spans else 1)
        seconds += len(lengths) * _SECONDS_A_TEXT
        if self._whole is None and stays_uncompiled(seconds * max(self._width / 256, 1)):
            most_keys = (len(codes) * MAX_PARTS + 1) * 2 * MAX_ORDER
            tables = self._tables(*(table.filling(most_keys) for table in self._packed))
            kernel = uncompiled(kernel)
        else:
            tables = self.tables()
        if rules:
            tables = pin(tables.fields._replace(**rules))  # type: ignore[attr-defined]
        with self._room(len(codes), len(lengths)) as room:
            while kernel(tables, judge, room, codes, lengths, *answers) == UNFOLDED:
                self.folding.learn(codes)

    @contextmanager
    def _room(self, characters: int, texts: int) -> Iterator[Room]:
        """Rooms are kept, since new memory is slow to touch; but none that a long text filled."""
        if max(characters, texts) > _ROOM:
            yield room_for(max(characters, texts), self._width)
            return
        try:
            room = self._rooms.pop()
        except IndexError:
            room = room_for(_ROOM, self._width)
        yield room
        self._rooms.append(room)

    def _tables(self, lexicon: Any, grams: Any) -> VoteTables:
        return pin(VoteTables(self.folding.table, lexicon, grams, *self._constants))

    def _judge(self, label_bias: bytes, **changes: Any) -> Judge:
        given, bias = np.frombuffer(label_bias, np.float32), self._free.prior.copy()
        bias[: len(self.owners)] = given[self.owners] + self._offsets
        narrowed = bool((given <= EXCLUDED).any())
        return pin(self._free._replace(bias=bias, narrowed=narrowed, **changes))
