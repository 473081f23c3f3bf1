"""`twin status`."""

from twin_node.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, StateFolder, robot
from twin_node.cli.printing import print_status


def status(
    as_json: AsJson = False, config: ConfigFile = DEFAULT_CONFIG, state: StateFolder = None
) -> None:
    """Show each joint's condition, and the alerts. Works while the daemon runs."""
    from twin_node.state.reader import Reader

    settings, folder = robot(config, state)
    with Reader(folder, settings.robot) as reader:
        document = reader.status()
    print_status(document, as_json)
