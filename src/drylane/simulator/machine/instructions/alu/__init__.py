"""The scalar and vector ALUs.

`meanings.py` says how an instruction is written down, `binding.py` reads a decoded one, and
`forms.py` has the two handlers that apply it. Most other modules are families of instructions.
"""
