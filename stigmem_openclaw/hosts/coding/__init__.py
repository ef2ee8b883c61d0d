"""What Claude Code, Codex, Gemini CLI and OpenCode share: their hooks, and how they are set up."""
