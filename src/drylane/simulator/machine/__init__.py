"""Runs a code object's instructions as threaded code: docs/simulators.md says how."""
