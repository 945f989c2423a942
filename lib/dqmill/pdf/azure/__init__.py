"""Tables through Azure Document Intelligence, and the labels that train its custom models."""

from dqmill.pdf.azure.labels import insert_rows, remove_rows
from dqmill.pdf.azure.remote import extract

__all__ = ["extract", "insert_rows", "remove_rows"]
