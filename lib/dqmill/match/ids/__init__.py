"""Ids that stay with their people as records arrive, change, merge and split."""
