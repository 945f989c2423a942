"""Matches described by hand with datamatch's objects, whose settings are read and run in bulk."""
