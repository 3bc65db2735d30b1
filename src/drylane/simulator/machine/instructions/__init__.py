"""What each instruction means. Every module here is loaded, and registers its own."""
