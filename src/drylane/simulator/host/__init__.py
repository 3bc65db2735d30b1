"""The caller's side of a run, which knows neither ops nor instructions."""
