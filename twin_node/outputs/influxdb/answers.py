"""What InfluxDB's answer to a write means. The phrases are from the source of 1.6, 2.7 and 3.

The status does not say whether the lines are at fault: InfluxDB 3 answers 400 to every error of
its write buffer, a shutdown included.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

_ACKNOWLEDGED, _TOO_LARGE = 204, 413
_SOME_REFUSED = (201, 400, 422)

_OF_THE_SERVER = re.compile(
    "error from (wal|persister|table buffer)|service is overloaded|compactor-only"
    "|soft-deleted database|(database or rp|db|database) name"
    "|(database|schema) would exceed"
)
"""These come first, since a full catalog is reported as a line that does not parse."""

_OF_THE_LINES = re.compile(
    "partial write|unable to parse|field type conflict|invalid column type|retention"
    "|line protocol pars|parse line protocol|parsing failed"
)


class Blame(Enum):
    NONE = auto()
    LINES = auto()  # Some will never be taken as they are.
    SERVER = auto()  # It takes nothing for now, or not with these settings.
    UNCLEAR = auto()  # A refusal in words that we do not know.


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes | str | None

    @property
    def complaint(self) -> str:
        """InfluxDB 1 calls it `error`, and 2 `message`. InfluxDB 3 may add the cause in `data`."""
        with suppress(ValueError, AttributeError, TypeError):
            document = json.loads(self.body or "")
            data = document.get("data") or []
            first = data[:1] if isinstance(data, list) else [data]
            causes = [each.get("error_message") for each in first]
            said = document.get("error") or document.get("message")
            return ": ".join(str(each) for each in (said, *causes) if each)
        return ""

    @property
    def blame(self) -> Blame:
        if self.status in (_ACKNOWLEDGED, _TOO_LARGE):
            return Blame.NONE if self.status == _ACKNOWLEDGED else Blame.LINES
        # A 400 that is not in InfluxDB's own form is a proxy's.
        if self.status not in _SOME_REFUSED or not (said := self.complaint):
            return Blame.SERVER
        # InfluxDB 1 and 2 quote the line, whose text may be anything.
        if _OF_THE_SERVER.search(said.partition("unable to parse '")[0]):
            return Blame.SERVER
        return Blame.LINES if _OF_THE_LINES.search(said) else Blame.UNCLEAR
