"""The run folder: its plan, its weights and its lock. docs/runs.md has the format."""
