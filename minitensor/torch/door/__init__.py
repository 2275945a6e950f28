"""The mechanism: serving imports, extending the engine's classes, and defining functions."""
