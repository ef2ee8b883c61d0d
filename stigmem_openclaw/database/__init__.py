"""The embedded SQLite file, which holds working memory and, by default, the shared facts."""

from .connection import Database, default_path, path_of

__all__ = ["Database", "default_path", "path_of"]
