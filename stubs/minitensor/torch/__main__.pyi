# Made from the source by tools/make_stubs.py.
"""Run a PyTorch program on minitensor: `python -m minitensor.torch train.py --its --flags`."""

def main() -> None:
    """Run the script or the module that the command line names, as `python` would."""
