"""The passes that rewrite amdgpu ops, and the ops around them, without lowering them."""
