"""`python -m minitensor warm`, which fills the kernel cache."""
