"""Private working memory: artifacts, turns and extracted notes."""
