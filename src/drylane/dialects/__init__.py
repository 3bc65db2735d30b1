"""Op declarations. A dialect's are in `NAME.py`, `NAME_*.py` or `NAME/*.py`, and are imported
when one of its ops or types is first met. The other modules hold what dialects share.
"""
