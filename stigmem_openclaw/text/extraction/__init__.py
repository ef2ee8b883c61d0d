"""Find durable facts in what an assistant wrote, by rules of grammar and without a model."""

from ._extract import extract_facts
from ._notes import Category, Note

__all__ = ["Category", "Note", "extract_facts"]
