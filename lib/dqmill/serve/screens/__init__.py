"""A module for each screen, whose `screen` is a Flask blueprint."""
