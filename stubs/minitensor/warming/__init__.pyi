# Made from the source by tools/make_stubs.py.
"""`python -m minitensor warm`, which fills the kernel cache."""
