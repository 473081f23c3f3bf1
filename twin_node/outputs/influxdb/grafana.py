"""Uploads the shipped dashboards through Grafana's HTTP API."""

import json
from collections.abc import Iterator
from typing import Any

from twin_node.common.errors import TwinError, needs_extra
from twin_node.common.resources import shipped
from twin_node.common.words import listed, printable

DATA_SOURCE = "twin-influxdb"
"""The uid that the shipped files query, and that their provisioning gives the data source."""

FOLDER, FOLDER_UID = "twin_node", "twin-node"

TIMEOUT = 20.0
"""Seconds to wait for each answer."""


def push(url: str, token: str, data_source: str | None = None) -> Iterator[str]:
    """Replace the dashboards, and yield the address of each. Raises `TwinError`.

    `token` is a service account's, or `user:password`. `data_source` is a name or a uid.
    """
    try:
        from grafana_client import GrafanaApi
        from grafana_client.client import GrafanaException
    except ImportError:
        raise TwinError(needs_extra("this", "grafana")) from None
    credential = tuple(token.split(":", 1)) if ":" in token else token
    try:
        grafana = GrafanaApi.from_url(url, credential, timeout=TIMEOUT)
        uid = _chosen(grafana.datasource.list_datasources(), data_source)
        folder, provisioned = _folder(grafana), []
        for path in sorted(shipped("dashboards/json").glob("*.json")):
            text = path.read_text("utf-8").replace(json.dumps(DATA_SOURCE), json.dumps(uid))
            board = json.loads(text)
            upload = {"dashboard": board, "folderUid": folder, "overwrite": True}
            try:
                grafana.dashboard.update_dashboard(upload)
            except GrafanaException as error:
                if "provisioned dashboard" not in str(error):
                    raise
                provisioned.append(board["title"])
            else:
                yield f"{url}/d/{board['uid']}"
    except (GrafanaException, OSError) as error:
        status = getattr(error, "status_code", None)
        why = printable(str(error).replace(token.rpartition(":")[2] or token, "***")[:300])
        remedy = "; the token must be an Editor's or Admin's" if status in (401, 403) else ""
        raise TwinError(f"Grafana at {url}: {why}{remedy}") from None
    except (ValueError, LookupError, TypeError):
        raise TwinError(f"{url} does not answer as Grafana does") from None
    if provisioned:
        raise TwinError(
            f"Grafana at {url} reads {listed(provisioned)} from files, and lets no upload replace "
            f"them. Copy {shipped('dashboards/json')}/*.json over those in its dashboard "
            "provider's folder; it takes them up without a restart"
        )


def _chosen(sources: list[dict[str, Any]], wanted: str | None) -> str:
    """The one asked for; otherwise the provisioned one, or the only one that speaks InfluxQL."""
    usable = {
        str(each["uid"]): str(each["name"])
        for each in sources
        if each["type"] == "influxdb"
        and (each.get("jsonData") or {}).get("version") not in ("Flux", "SQL")
    }
    for uid, name in usable.items():
        if (wanted or DATA_SOURCE) in (uid, name) or (len(usable) == 1 and not wanted):
            return uid
    if not usable:
        raise TwinError("Grafana has no InfluxDB data source with the language InfluxQL; add one")
    raise TwinError(f"give --data-source one of: {printable(', '.join(usable.values()))}")


def _folder(grafana: Any) -> str:
    """By title first, since that is how the provisioned alert rules find theirs."""
    folders = grafana.folder.get_all_folders()
    for key, wanted in (("title", FOLDER), ("uid", FOLDER_UID)):
        for each in folders:
            if each[key] == wanted:
                return str(each["uid"])
    return str(grafana.folder.create_folder(FOLDER, FOLDER_UID)["uid"])
