"""The twin itself. `twin.py` has the whole data flow, and `condition.py` all that comes out."""
