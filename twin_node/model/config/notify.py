"""The `notify` section: who is told of alerts. docs/dashboards.md describes every key.

Any value here may be a secret, and so may a mistyped key. No error quotes either.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from twin_node.common.addresses import is_http
from twin_node.common.errors import ConfigError
from twin_node.common.terms import Category, Level
from twin_node.model.config.section import Name, Section

MOST_RECEIVERS = 32

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_KEY = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)
_PASSWORD = re.compile(r"(://[^:/@]*):.*(?=@)|([?&]pass(?:word)?=)[^&]*")


def _plain_keys(given: Any) -> Any:
    if isinstance(given, dict) and not all(_KEY.fullmatch(str(key)) for key in given):
        raise ValueError("one of its keys is no plain word; a colon needs a space after it")
    return given


def webhook_address(url: str) -> str:
    """Raises `ValueError`."""
    if not is_http(url):
        raise ValueError("should be like https://host/path")
    return url


class Secret(Section):
    """Text in which `${NAME}` stands for an environment variable, or a `file` that holds it."""

    text: SecretStr | None = None
    file: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _text_or_file(cls, given: Any) -> Any:
        if isinstance(given, str) and given.strip():
            return {"text": given}
        if not (
            isinstance(given, dict) and list(given) in (["file"], ["text"]) and all(given.values())
        ):
            raise ValueError("should be text, which may hold `${VARIABLE}`, or `{file: PATH}`")
        if "://" in str(given.get("file")):
            raise ValueError("`file` should be the path of a file that holds the URL")
        return given

    @property
    def written(self) -> str:
        return self.text.get_secret_value().strip() if self.text else str(self.file)

    @property
    def literal(self) -> bool:
        return not (self.file or _VARIABLE.search(self.written))

    def read(self, folder: Path) -> str:
        """As it is now. Raises `ConfigError`."""
        if self.file is None:
            for name in _VARIABLE.findall(self.written):
                if not os.environ.get(name, "").strip():
                    raise ConfigError(f"the environment variable {name} is not set")
            return _VARIABLE.sub(lambda found: os.environ[found[1]].strip(), self.written)
        path = folder / os.path.expanduser(self.file)  # noqa: PTH111  It never raises.
        try:
            text = path.read_text("utf-8-sig", "replace").strip()
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        if not text or not text.isprintable():
            raise ConfigError(f"{path} should hold the secret alone, on one line")
        return text


class ReceiverConfig(Section):
    """A `webhook` or an `apprise` URL, and which alerts it wants."""

    webhook: Secret | None = None
    apprise: Secret | None = None
    name: Name | None = None
    min_level: Level = "info"
    categories: Annotated[tuple[Category, ...], Field(min_length=1)] | None = None
    ignore_kinds: tuple[Name, ...] = ()
    headers: dict[str, Secret] = {}
    ca_file: Path | None = None

    _folder: Path = Path()

    @model_validator(mode="before")
    @classmethod
    def _keys(cls, given: Any) -> Any:
        return _plain_keys(given)

    @field_validator("headers", mode="before")
    @classmethod
    def _header_names(cls, given: Any) -> Any:
        return _plain_keys(given)

    @model_validator(mode="after")
    def _consistent(self) -> "ReceiverConfig":
        if bool(self.webhook) == bool(self.apprise):
            raise ValueError("give either `webhook` or `apprise`; each receiver has its own `-`")
        if self.apprise and (self.headers or self.ca_file):
            raise ValueError("`headers` and `ca_file` are for a webhook; Apprise has its URL")
        if self.webhook and self.url.literal:
            try:
                webhook_address(self.url.written)
            except ValueError as error:
                raise ValueError(f"`webhook` {error}") from None
        if self.apprise and self.url.literal and "://" not in self.url.written:
            raise ValueError("`apprise` should be a URL, like mailto://… or slack://…")
        return self

    @property
    def url(self) -> Secret:
        url = self.webhook or self.apprise
        assert url
        return url

    @property
    def identity(self) -> str:
        """What makes it the same receiver after its password was changed. It may hold a token."""
        return self.name or _PASSWORD.sub(r"\1\2", self.url.written)

    @property
    def folder(self) -> Path:
        """To which its files are relative."""
        return self._folder

    def beside(self, folder: Path) -> "ReceiverConfig":
        copy = self.model_copy()
        copy._folder = folder.absolute()  # noqa: SLF001
        return copy


def _distinct(receivers: tuple[ReceiverConfig, ...]) -> tuple[ReceiverConfig, ...]:
    if len({each.identity for each in receivers}) < len(receivers):
        raise ValueError("two receivers are alike; give each a `name` of its own")
    return receivers


Receivers = Annotated[
    tuple[ReceiverConfig, ...], Field(max_length=MOST_RECEIVERS), AfterValidator(_distinct)
]
