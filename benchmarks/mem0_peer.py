"""mem0 as a peer of the search benchmark, run in its own environment.

Usage: mem0_peer.py SCRATCH_FOLDER. Each line of input is a JSON list, the name of a method of
`Peer` and its arguments; each line of output is the result. Calls are timed here, so the pipe costs
mem0 nothing. No LLM is called: `infer=False` stores a text as it is.
"""

import json
import os
import sys
import time
import uuid
from functools import cache
from pathlib import Path

SCRATCH = Path(sys.argv[1])
# mem0 reads these as it is imported.
os.environ.update(
    MEM0_TELEMETRY="False",
    MEM0_DIR=str(SCRATCH / "home"),
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
)

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
from fastembed import SparseTextEmbedding  # noqa: E402
from huggingface_hub import hf_hub_download  # noqa: E402
from mem0 import Memory  # noqa: E402
from mem0.utils.factory import EmbedderFactory  # noqa: E402
from tokenizers import Tokenizer  # noqa: E402

MODEL = "Xenova/all-MiniLM-L6-v2"
USER = {"user_id": "benchmark"}


@cache
def _model():
    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait would slow mem0 badly on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    weights = hf_hub_download(MODEL, "onnx/model.onnx")
    return tokenizer, onnxruntime.InferenceSession(weights, options)


class MiniLM:
    def __init__(self, config):
        self.config = config
        self.tokenizer, self.session = _model()

    def embed(self, text, memory_action=None):
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (mean / np.linalg.norm(mean)).tolist()


class Peer:
    memory = None

    def close(self):
        if self.memory:
            self.memory.vector_store.client.close()

    def open(self, name, stop_words):
        self.close()
        EmbedderFactory.provider_to_class["huggingface"] = "__main__.MiniLM"
        store = {"path": str(SCRATCH / name), "on_disk": True, "embedding_model_dims": 384}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {}},
                "vector_store": {"provider": "qdrant", "config": store},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": str(SCRATCH / f"{name}.db"),
            }
        )
        # The BM25 model is only a list of stop words, so giving ours saves a download.
        self.memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", str(SCRATCH), specific_model_path=str(SCRATCH), stopwords=set(stop_words)
        )

    def add(self, items):
        """Return the seconds that each (id, text) took."""
        return [
            _timed(self.memory.add, text, **USER, metadata={"label": id_}, infer=False)[0]
            for id_, text in items
        ]

    def search(self, questions):
        """Return the seconds and the ids of the top ten for each question."""
        timed = [_timed(self.memory.search, asked, filters=USER, top_k=10) for asked in questions]
        return [(s, [hit["metadata"]["label"] for hit in hits["results"]]) for s, hits in timed]

    def seed(self, texts, count):
        """Fill the vector store with copies of the texts, each embedded once, without syncing."""
        store = self.memory.vector_store
        disk = store.client._client.collections[store.collection_name].storage.storage
        disk.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY")
        vectors = [self.memory.embedding_model.embed(text) for text in texts]
        payloads = [{"data": text, "label": "seed", **USER} for text in texts]
        for done in range(0, count, len(texts)):
            ids = [str(uuid.uuid4()) for _ in texts[: count - done]]
            store.insert(vectors[: len(ids)], payloads[: len(ids)], ids)
        disk.executescript("PRAGMA synchronous=FULL; PRAGMA journal_mode=DELETE")


def _timed(call, *args, **options):
    start = time.perf_counter()
    result = call(*args, **options)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    peer = Peer()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(peer, method)(*arguments)), flush=True)
    peer.close()
