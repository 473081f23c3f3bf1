"""The `table` section of `robot.yaml`: how to read a table that is not in the plain CSV form."""

from twin_node.config.section import Section


class TableConfig(Section):
    """Which column holds which signal, and in which unit."""
