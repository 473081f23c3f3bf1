"""The `influxdb` section: where records go. docs/dashboards.md describes every key."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from twin_node.common.addresses import is_http
from twin_node.model.config.section import Name, Positive, Section


def server_address(url: str) -> str:
    """Without a final slash. Raises `ValueError`, which never quotes what may hold a password."""
    if "@" in url or "?" in url:
        raise ValueError("must hold no credentials or query; give a token instead")
    if not is_http(url) or "#" in url:
        raise ValueError("should be like http://host:port")
    return url.rstrip("/")


class InfluxConfig(Section):
    """A 1.x `database`, or the `org` and `bucket` of a later server."""

    url: str
    database: Name | None = None
    org: Name | None = None
    bucket: Name | None = None
    token_env: Name = "INFLUX_TOKEN"
    token_file: Path | None = None
    ca_file: Path | None = None
    interval: Positive = 10.0  # Seconds between a running twin's deliveries.

    @model_validator(mode="before")
    @classmethod
    def _no_secrets(cls, given: Any) -> Any:
        if isinstance(given, dict) and {"token", "password"} & set(given):
            raise ValueError(
                "a token or password does not belong in this file; put it in the environment "
                "variable INFLUX_TOKEN, or in a file named by `token_file`"
            )
        return given

    @model_validator(mode="after")
    def _consistent(self) -> "InfluxConfig":
        try:
            server_address(self.url)
        except ValueError as error:
            raise ValueError(f"`url` {error}") from None
        if bool(self.database) == bool(self.bucket) or bool(self.org) != bool(self.bucket):
            raise ValueError("give either `database` (InfluxDB 1), or `org` and `bucket`")
        return self

    def beside(self, folder: Path) -> "InfluxConfig":
        """With its files taken relative to `folder`."""
        files = {
            key: (folder / p.expanduser()).absolute() for key, p in self if isinstance(p, Path)
        }
        return self.model_copy(update=files)
