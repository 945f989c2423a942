"""Showing pairs to people, and taking their verdicts."""
