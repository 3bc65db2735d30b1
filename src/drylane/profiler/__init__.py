"""Turns what the machine simulator counted into a profile, and says what is wasted and why."""
