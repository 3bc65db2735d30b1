"""The `hazard` finding: too few wait states between two instructions that the chip lets overlap."""
