"""Retrievers, a LangGraph store and tools.

The chat history builds on classes that LangChain has deprecated, so it is imported separately,
from `stigmem_openclaw.langchain.history`.
"""

try:
    import langchain_core  # noqa: F401
    import langgraph.store.base  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"stigmem_openclaw.langchain needs the langchain extra ({error}): "
        "run pip install '.[langchain]' in this project's folder",
        name=error.name,
    ) from error

from .prompt import format_documents
from .retriever import StigmemRetriever
from .sparql import SparqlRetriever
from .store import StigmemStore
from .tools import make_tools

__all__ = [
    "SparqlRetriever",
    "StigmemRetriever",
    "StigmemStore",
    "format_documents",
    "make_tools",
]
