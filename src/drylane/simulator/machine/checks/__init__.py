"""The checks, a file each. Most are steps of their own, which `instrumenting.py` puts in place."""
