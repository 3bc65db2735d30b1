"""Steps that look on while a kernel runs, for the profiler and the debugger."""
