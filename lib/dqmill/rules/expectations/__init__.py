"""Expectation suites, as Great Expectations writes them."""
