import re
import zlib

import pytest

SYNONYMS = [("car", "vehicle", "automobile"), ("doctor", "physician"), ("dog", "puppy")]


class Thesaurus:
    """An embedder that knows a few synonyms, and notes what it was given."""

    def __init__(self, synonyms=SYNONYMS, size=256):
        self._meant = {word: group[0] for group in synonyms for word in group}
        self._size = size
        self.seen, self.meanwhile = [], None

    def __call__(self, texts):
        self.seen += texts
        if self.meanwhile:
            self.meanwhile(texts)
        return [self._vector(text) for text in texts]

    def _vector(self, text):
        vector = [0.0] * self._size
        for word in set(re.findall("[a-z]+", text.lower())):
            weight = 5 if word in self._meant else 1
            vector[zlib.crc32(self._meant.get(word, word).encode()) % self._size] += weight
        return vector


@pytest.fixture
def thesaurus():
    return Thesaurus()


@pytest.fixture
def adapter(connect, sql_store, thesaurus):
    return connect(sql_store, embedder=thesaurus)
