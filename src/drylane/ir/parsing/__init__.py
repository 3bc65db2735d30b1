"""Reads ops, regions and whole files."""
