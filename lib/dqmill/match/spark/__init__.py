"""Matching on Spark: the steps of a match as tasks, and what travels between them."""
