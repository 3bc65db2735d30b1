"""What a user may ask of a run besides its findings, and the answers. Both simulators give them."""
