"""Reads types and attributes, which op declarations need before any op can be read."""
