"""The named passes of `drylane opt`. `table` lists them, and `manager` runs a pipeline of them."""
