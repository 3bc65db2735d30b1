"""What a run finds. The checks observe `accesses`, and a `journal` folds their `findings`."""
