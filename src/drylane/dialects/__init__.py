"""Op declarations. A dialect's are in `NAME.py`, `NAME_*.py` or `NAME/*.py`, and are imported
when one of its ops or types is first met: a package's USUAL modules, and the rest for an op that
those lack. The other modules here hold what dialects share.
"""
