"""The SQLite dialect: one file, which holds working memory and, by default, the shared facts."""
