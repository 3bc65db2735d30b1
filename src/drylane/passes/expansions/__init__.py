"""The passes by which upstream prepares ops for its conversions. Our lowering needs none."""
