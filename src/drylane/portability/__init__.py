"""Which chips a kernel runs on and why not the others, and look-ups in the same tables."""
