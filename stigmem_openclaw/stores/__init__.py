"""The two fact stores. Each knows its own format and quirks; nothing above it does."""
