"""What `drylane explain` and `drylane layout` show: answers from the tables, with no kernel."""
