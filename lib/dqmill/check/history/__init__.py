"""Checks of one period, batch or build against those before it."""
