"""What every part needs: diagnostics, reading and writing files, and the bounds on input."""
