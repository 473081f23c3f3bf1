"""`twin dashboards`."""

from pathlib import Path
from typing import Annotated

import typer

from twin_node.common.errors import TwinError
from twin_node.common.resources import shipped

dashboards = typer.Typer(
    help="The Grafana dashboards for a fleet.", no_args_is_help=True, rich_markup_mode=None
)


@dashboards.command()
def push(
    url: Annotated[
        str, typer.Option("--url", metavar="URL", envvar="GRAFANA_URL", help="Grafana's address.")
    ] = "http://localhost:3000",
    token_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Holds the token; else GRAFANA_TOKEN does.")
    ] = None,
    data_source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which to query, if there are several.")
    ] = None,
) -> None:
    """Upload the dashboards to Grafana, in place of earlier ones."""
    from twin_node.model.config.influxdb import server_address
    from twin_node.outputs.influxdb import grafana
    from twin_node.outputs.influxdb.tokens import read_token

    try:
        address = server_address(url)
    except ValueError as error:
        raise TwinError(f"--url {error}") from None
    if not (token := read_token(token_file, "GRAFANA_TOKEN")):
        raise TwinError("put a service account's token in GRAFANA_TOKEN, or give --token-file")
    for link in grafana.push(address, token, data_source):
        print(link)


@dashboards.command()
def path() -> None:
    """Print the folder with the dashboards, their provisioning and the compose file."""
    print(shipped("dashboards"))
