"""`drylane.compile` and `compile_many`: takes a source through the stages, or from the cache.

batch -> processes -> threads      many sources, side by side
      -> compiler -> stages        one source: the cache, and then the work

A `Request` holds the options on the way in, and a `Code` the result on the way out.
"""
