"""Expressions against a real PostgreSQL, and the examples of their manual."""
