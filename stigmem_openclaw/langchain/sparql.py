"""A retriever that asks a DKG node. The user's text reaches the query only as a literal."""

from typing import Self

from langchain_core.documents import Document
from pydantic import Field, field_validator

from ..dkg.sparql import scoped
from ..memory.mirror import View
from ..text import checks
from ..text.ranking import rank
from ..text.terms import QUERY_TERMS, query_words
from .binding import sync_of
from .prompt import document
from .retriever import AdapterRetriever

# A node cannot rank, so this fetches more than is wanted and the rows are ranked here.
# It passes over an artifact whose latest status retires it, and the subjects below its id.
MATCHING_TRIPLES = """
SELECT ?subject ?predicate ?object WHERE {
  ?subject ?predicate ?object .
  FILTER(isLiteral(?object) && REGEX(STR(?object), $words, "i"))
  BIND(COALESCE(IRI(STRBEFORE(CONCAT(STR(?subject), "/"), "/")), ?subject) AS ?item)
  FILTER NOT EXISTS {
    ?item <urn:stigmem-openclaw:statusChange> ?change .
    FILTER(REGEX(?change, "(deprecated|discarded)$"))
    FILTER NOT EXISTS {
      ?item <urn:stigmem-openclaw:statusChange> ?later FILTER(?later > ?change)
    }
  }
} LIMIT $candidates
"""
_CANDIDATES = 1_000
_WORD_LENGTH = 80
_TRIPLE = ("subject", "predicate", "object")


class SparqlRetriever(AdapterRetriever):
    """Returns a document for each row of `template`, by default the triples that match best.

    Attributes:
        adapter: An adapter that has a DKG node.
        k: How many documents to return.
        template: A SPARQL query, in which `$query` is the user's text, `$words` a regular
            expression for any word of it, and `$limit` is `k`.
        view: The layer to read. `working-memory` holds every space and every conversation.
    """

    k: int = Field(default=20, ge=1, le=checks.RESULTS)
    template: str = MATCHING_TRIPLES
    view: View = "shared-working-memory"

    @field_validator("template")
    @classmethod
    def _checked(cls, template: str) -> str:
        if any(old in template for old in ("{query}", "{limit}", '"$query"', "'$query'")):
            raise ValueError(
                "write $query, without quotes, for the user's text and $limit for k; "
                "the template is not a format string, so its braces are single"
            )
        scoped(template)
        return template

    def with_sparql(self, template: str) -> Self:
        """Change the query.

        Args:
            template: As for the attribute.

        Returns:
            A retriever like this one, with that template.

        Raises:
            ValueError: The template is malformed.
        """
        return type(self)(**{**dict(self), "template": template})

    def _search(self, query: str, k: int) -> list[Document]:
        # Words hold only letters, digits and marks, so none is syntax in a regular expression.
        words = "|".join(word[:_WORD_LENGTH] for word in query_words(query)[:QUERY_TERMS])
        if not words and "$words" in self.template:
            return []
        values: dict[str, str | int] = {"query": query, "words": words, "limit": k}
        values["candidates"] = max(k, _CANDIDATES)
        rows = sync_of(self.adapter).memory.sparql(self.template, view=self.view, values=values)
        if self.template == MATCHING_TRIPLES:
            rows = _best_first(query, rows)
        return [self._document(row) for row in rows[:k]]

    def _document(self, row: dict[str, str]) -> Document:
        names = _TRIPLE if set(row) == set(_TRIPLE) else row
        origin = {"kind": "sparql", "source": "dkg-v10", "layer": self.view}
        return document(" ".join(row[name] for name in names), {**origin, **row})


def _best_first(query: str, rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Rows that match only inside a longer word come last."""
    scores = {id(row): score for score, row in rank(query, rows, lambda row: row["object"])}
    return sorted(rows, key=lambda row: -scores.get(id(row), 0.0))
