# Made from the source by tools/make_stubs.py.
"""`vmap`: running each op once for a whole batch, by rules for families of ops."""
