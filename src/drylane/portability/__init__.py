"""Which chips a kernel runs on, and why not the others."""
