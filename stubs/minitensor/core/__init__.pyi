# Made from the source by tools/make_stubs.py.
"""The road that every op takes: dtypes, promotion, plans, the registry, dispatch and Tensor."""
