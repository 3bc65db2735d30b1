"""Finds what the source meant, where the instruction does not say it."""
