"""`torchvision.models` has no models. Many programs import it and never use it."""
