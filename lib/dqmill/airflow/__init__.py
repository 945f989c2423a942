"""Operators for Airflow 3."""

from importlib.util import find_spec

if not find_spec("airflow") or not find_spec("airflow.sdk"):
    raise ImportError('The operators need Airflow 3: run pip install ".[airflow]" in the clone.')

from dqmill.airflow.operators import BigQueryAggregateCheckOperator, DqCheckOperator

__all__ = ["BigQueryAggregateCheckOperator", "DqCheckOperator"]
