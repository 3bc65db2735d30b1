"""Runs a code object's instructions as threaded code: docs/two-simulators.md says how."""
