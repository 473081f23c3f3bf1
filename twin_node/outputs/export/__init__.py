"""The aged robot, written for a simulator. docs/export.md is the manual."""
