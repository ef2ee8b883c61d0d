"""Retrieved text on its way to a prompt."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.documents import Document

from ..text import checks, fence
from ..text.summary import DEFAULT_BUDGET, Item, summarize

_LABELS = ("title", "speaker", "author", "status", "at", "id")


def document(text: str, metadata: Mapping[str, Any]) -> Document:
    """Return a document in which nothing, metadata included, can pass for the fence."""
    safe = {name: _escaped(value) for name, value in metadata.items() if value not in (None, ())}
    return Document(page_content=fence.multiline(text), metadata=safe, id=safe.get("id"))


def format_documents(documents: Iterable[Document], *, token_budget: int = DEFAULT_BUDGET) -> str:
    """Lay out documents for a model to read.

    Args:
        documents: From any retriever, best first.
        token_budget: The most that the text may take, at four bytes a token.

    Returns:
        One fenced block, or the empty text if there are none. Put `SYSTEM_PROMPT_DIRECTIVE` in the
        system prompt, so that the model knows the fence.
    """
    budget = checks.count("token_budget", token_budget, checks.TOKENS)
    items = [Item("Best matches first", _lines(found)) for found in documents]
    return summarize("Retrieved memory", items, [], budget)[0]


def _escaped(value: object) -> object:
    if isinstance(value, dict):
        return {name: _escaped(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return fence.multiline(value) if isinstance(value, str) else value


def _lines(found: Document) -> list[str]:
    labels = [f"{name}: {found.metadata[name]}" for name in _LABELS if found.metadata.get(name)]
    return [", ".join(labels), found.page_content] if labels else [found.page_content]
