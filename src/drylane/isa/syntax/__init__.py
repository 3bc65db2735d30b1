"""How operands and modifiers are written: for each kind, its reader and its text."""
