"""Runs a ready model's tokenizer and graph."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mygraph.search.embedding.card import GRAPH, TOKENIZER, Card

# Named one by one, because the list on offer also has Azure's, which calls a remote service.
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_CPU = "CPUExecutionProvider"
_BATCH_TOKENS = 512
# Far more than a token takes on average, so that megabytes are not tokenised to be dropped.
_CHARACTERS_A_TOKEN = 32


def gpu_providers() -> list[str]:
    offered = _onnxruntime().get_available_providers()
    return [provider for provider in _GPUS if provider in offered]


class Runner:
    def __init__(self, place: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        self.card = Card.read(place)
        tokenizer = Tokenizer.from_file(place / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self.card.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._session = _session(place / GRAPH)
        self._inputs = [each.name for each in self._session.get_inputs()]

    def trial(self) -> tuple[int, ...]:
        """The shape of the output for one text. Raises if the model cannot run."""
        _, output = next(self.outputs(["a trial"]))
        return output.shape

    def outputs(
        self, texts: Sequence[str], query: str | None = None
    ) -> Iterator[tuple[list[int], NDArray[np.float32]]]:
        """Batches of the model's first output, each with the positions of its texts."""
        first = None if query is None else self._clean(query)
        encodings = [
            # A note that mentions "[SEP]" means the word, not the separator.
            self._tokenizer.encode(
                text if first is None else (first, text), encode_special_tokens=True
            )
            for text in map(self._clean, texts)
        ]
        budget = 0 if self.card.one_by_one else _BATCH_TOKENS
        for batch in _batches([len(encoding) for encoding in encodings], budget):
            ids = np.array([encodings[at].ids for at in batch], np.int64)
            feed = {
                "input_ids": ids,
                "token_type_ids": np.array([encodings[at].type_ids for at in batch], np.int64),
                "attention_mask": np.ones_like(ids),
                "position_ids": np.ones_like(ids).cumsum(axis=1) - 1,
            }
            output = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
            if not np.isfinite(output).all():  # One such vector would spoil every ranking.
                raise ValueError("its output is not a finite number")
            yield batch, output.astype(np.float32, copy=False)

    def _clean(self, text: str) -> str:
        """The tokenizer refuses lone surrogates."""
        kept = text.lstrip()[: self.card.max_tokens * _CHARACTERS_A_TOKEN]
        return kept.encode(errors="ignore").decode()


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Only texts of one length go together, so that no work is spent on padding."""
    alike = defaultdict(list)
    for position, length in enumerate(lengths):
        alike[length].append(position)
    for length, positions in alike.items():
        size = max(1, budget // max(1, length))
        for start in range(0, len(positions), size):
            yield positions[start : start + size]


def _session(graph: Path) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures arrive as exceptions as well.
    # Idle threads that spin starve the working ones on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    for provider in gpu_providers():
        # A GPU build offers its provider even where the driver or the card is missing.
        with suppress(Exception):
            return onnxruntime.InferenceSession(graph, options, [provider, _CPU], enable_fallback=0)
    # Its own fallback prints to standard output, which may be carrying JSON.
    return onnxruntime.InferenceSession(graph, options, [_CPU], enable_fallback=0)


def _onnxruntime() -> Any:
    # Official builds report to Microsoft unless this is set before they are loaded.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Some Windows builds ignore the variable.
    return onnxruntime
