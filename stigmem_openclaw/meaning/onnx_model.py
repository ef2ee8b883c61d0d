"""An installed model as a function from texts to vectors."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import OpenClawConfigError
from .installed import TOKENIZER, WEIGHTS

# ONNX Runtime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

try:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer
except ImportError as error:
    raise OpenClawConfigError(
        f"the model needs the extra semantic ({error}): pip install '.[semantic]' in a clone"
    ) from None

_MOST_TOKENS = 256
_MOST_THREADS, _TEXTS_A_THREAD = 4, 4
# A smaller vocabulary than this is for one language.
_MULTILINGUAL = 60_000
_ONLY_FATAL = 4


class OnnxModel:
    """A sentence encoder with mean pooling. It keeps no thread, so a fork is safe."""

    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ONLY_FATAL
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(folder / WEIGHTS), options, ["CPUExecutionProvider"]
            )
        except Exception as error:
            raise OpenClawConfigError(f"the model cannot be loaded: {error}") from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._is_english = self._tokenizer.get_vocab_size() < _MULTILINGUAL

    def __call__(self, texts: Sequence[str]) -> list[Any]:
        """One at a time: a quantized model's result for a text depends on the rest of its batch."""
        threads = min(os.cpu_count() or 1, _MOST_THREADS, len(texts) // _TEXTS_A_THREAD)
        if threads < 2:
            return [self._vector(text) for text in texts]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(self._vector, texts))

    def _vector(self, text: str) -> Any:
        ids = self._tokenizer.encode(text, padding=None, truncation=None).ids
        # An English model spells out other scripts and hashes, and finds all such texts alike.
        is_unread = self._is_english and len(text) < 1.6 * (len(ids) - 2)
        if is_unread:
            ids = [ids[0], ids[-1]]
        given = np.array([ids[:-1][: _MOST_TOKENS - 1] + ids[-1:]], np.int64)
        known = {"input_ids": given, "attention_mask": np.ones_like(given)}
        inputs = {name: known.get(name, np.zeros_like(given)) for name in self._inputs}
        try:
            output = self._session.run(None, inputs)[0][0]
        except Exception as error:
            raise OpenClawConfigError(f"the model is no sentence encoder: {error}") from None
        return np.atleast_2d(output).mean(axis=0) * (not is_unread)


loaded = lru_cache(maxsize=1)(OnnxModel)
