"""The import path that generators written for Data Quality CLI use."""

from data_quality import generators

__all__ = ["generators"]
