# Made from the source by tools/make_stubs.py.
"""What the Python of a recorded call depends on, and what it changes.

`following` sees each instruction that the user's code runs. `reach` guards whatever those can read
of the world from before the call, and refuses what `purity` does not know to be harmless.
"""
