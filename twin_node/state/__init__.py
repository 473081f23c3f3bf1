"""The state folder: one SQLite database with one owner. docs/state.md describes the format.

Nothing is imported here, so that reading the status does not load NumPy.
"""
