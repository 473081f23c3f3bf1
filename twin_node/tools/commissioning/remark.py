"""One line of `twin doctor`."""

from typing import Literal, NamedTuple, TypeAlias

Verdict: TypeAlias = Literal["ok", "note", "skipped", "problem"]


class Remark(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
