"""The aged robot, written for a simulator. docs/commands.md is the manual."""
