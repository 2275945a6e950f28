"""The road that every op takes: dtypes, promotion, plans, the registry, dispatch and Tensor."""
