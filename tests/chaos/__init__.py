"""Fault runs and the soak: every kind of job at once, with every result checked."""
