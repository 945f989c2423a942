"""Table Schema and Data Package."""
