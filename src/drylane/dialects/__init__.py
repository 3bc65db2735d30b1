"""Op declarations, a module or package for each dialect. `drylane.ir.dialect_index` lists them."""
