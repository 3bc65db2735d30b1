"""Op declarations, a module or package for each dialect. `drylane.dialect_index` lists them."""
