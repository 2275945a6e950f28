# Made from the source by tools/make_stubs.py.
"""`torchvision.models` has no models. Many programs import it and never use it."""
