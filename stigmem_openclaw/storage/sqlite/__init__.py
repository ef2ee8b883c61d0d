"""The SQLite dialect: one file, which holds working memory and, by default, the shared facts."""

from .database import SqliteDatabase, default_path, path_of

__all__ = ["SqliteDatabase", "default_path", "path_of"]
