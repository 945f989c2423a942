"""Matching with no configuration: the weights are learned from the data, without labels."""
