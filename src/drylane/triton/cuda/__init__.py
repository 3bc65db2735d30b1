"""Makes torch believe that it has a GPU. Its "cuda" tensors live on the CPU."""
