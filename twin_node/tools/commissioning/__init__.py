"""The first ten minutes: `twin init`, `twin doctor` and `twin excite`."""
