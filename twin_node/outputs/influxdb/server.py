"""Talks to InfluxDB, and tells a server that is away from lines that it will never take."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import urllib3
from influxdb_client import InfluxDBClient, WriteService
from influxdb_client.rest import ApiException

from twin_node.common.errors import TwinError
from twin_node.common.words import printable
from twin_node.model.config.influxdb import InfluxConfig, server_address
from twin_node.outputs.influxdb.answers import Answer, Blame
from twin_node.outputs.influxdb.lines import EncodedPoint, body, tag
from twin_node.outputs.influxdb.tokens import read_token
from twin_node.outputs.retry_after import seconds_to_wait

TIMEOUT = 15.0
"""Seconds to wait for an answer. InfluxDB gives up on a write after ten, and says so."""

MOST_UNCLEAR = 8
"""Lines in a row that may be refused in unknown words, before the server is held at fault."""

_DAY = 86_400
_LAST_DAY = 2**63 // (_DAY * 10**9)  # In 2262, where InfluxDB's time ends.


class ServerError(TwinError):
    """The server takes nothing for now. What was offered counts as unsent."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnseenDatabaseError(ServerError):
    """A query found no database. InfluxDB 2 says that also to a token that may only write."""


class Server:
    """One database or bucket. Every method but `close` may raise `ServerError`."""

    def __init__(self, config: InfluxConfig) -> None:
        self._config, self._url = config, server_address(config.url)
        self._database = config.database or config.bucket or ""
        self.name = f"{self._url} ({config.database or f'{config.org}/{config.bucket}'})"
        token = read_token(config.token_file, config.token_env)
        basic = base64.b64encode(token.encode()).decode()
        self._secrets = [each for each in (token, basic) if each]
        scheme = f"Basic {basic}" if config.database and ":" in token else f"Token {token}"
        headers = {"Authorization": scheme} if token else {}
        trusted = str(config.ca_file) if config.ca_file else None
        self._http = urllib3.PoolManager(1, headers, ca_certs=trusted, timeout=TIMEOUT)
        self._client = None
        if config.bucket:
            self._client = InfluxDBClient(
                self._url, token, org=config.org, timeout=int(1000 * TIMEOUT), ssl_ca_cert=trusted
            )

    def close(self) -> None:
        self._http.clear()
        if self._client:
            self._client.close()

    def write(self, lines: list[EncodedPoint]) -> list[tuple[EncodedPoint, str]]:
        """Returns the lines that are refused for good, with the reason. The rest are stored."""
        refused: list[tuple[EncodedPoint, str]] = []
        unclear: list[tuple[EncodedPoint, Answer]] = []
        parts, taken, in_a_row = [lines], lines[:0], 0
        while parts:
            answer = self._offer(part := parts.pop())
            if answer.blame is Blame.NONE:
                taken, in_a_row = part[:1], 0
            elif len(part) > 1 and not re.search(rf"dropped={len(part)}\b", answer.complaint):
                # A write may be partial, and names at most one culprit: halving finds them all.
                parts += part[len(part) // 2 :], part[: len(part) // 2]
            elif answer.blame is Blame.LINES:
                refused += [(each, self._reason(answer)) for each in part]
            else:
                unclear += [(each, answer) for each in part]
                if (in_a_row := in_a_row + 1) > MOST_UNCLEAR:
                    raise self._error(answer)
        # Unknown words are believed of a line that is refused again, after another was taken.
        if in_a_row and not (taken and self._offer(taken).blame is Blame.NONE):
            raise self._error(unclear[-1][1])
        for each, _ in unclear:
            if (answer := self._offer([each])).blame is not Blame.NONE:
                refused.append((each, self._reason(answer)))
        return refused

    def count_by_day(
        self, measurement: str, robot: str, days: Sequence[int]
    ) -> Counter[int] | None:
        """A robot's points on these days since 1970, which ascend; None if we may not ask."""
        if not (days := [day for day in days if 0 <= day < _LAST_DAY]):
            return Counter()
        query = (
            f'SELECT count("sampled") FROM "{measurement}" WHERE "robot" = $robot '
            f"AND time >= {days[0] * _DAY}s AND time < {(days[-1] + 1) * _DAY}s "
            "GROUP BY time(1d) fill(none)"
        )
        asked = {"db": self._database, "epoch": "s", "params": json.dumps({"robot": tag(robot)})}
        answer = self._request("GET", "query", {"q": query, **asked})
        with suppress(ValueError, LookupError, TypeError):
            if "error" not in (result := json.loads(answer.body or "")["results"][0]):
                rows = (row for series in result.get("series", ()) for row in series["values"])
                return Counter({start // _DAY: count for start, count in rows})
        if "database not found" in str(answer.body):
            raise UnseenDatabaseError(f"InfluxDB at {self.name} finds no such database")
        if "file limit" not in str(answer.body) or len(days) == 1:
            return None
        # InfluxDB 3 Core reads only so many files for a query: about three days' worth.
        held = Counter[int]()
        for half in (days[: len(days) // 2], days[len(days) // 2 :]):
            if (counted := self.count_by_day(measurement, robot, half)) is None:
                return None
            held += counted
        return held

    def _offer(self, lines: list[EncodedPoint]) -> Answer:
        """Raises if the server itself is at fault."""
        answer = self._post(body(lines))
        if answer.status == 404 and "database not found" in answer.complaint:
            name = re.sub(r'["\\]', r"\\\g<0>", self._database)
            self._request("POST", "query", {"q": f'CREATE DATABASE "{name}"'})
            answer = self._post(body(lines))
        if answer.blame is Blame.SERVER:
            raise self._error(answer)
        return answer

    def _post(self, data: bytes) -> Answer:
        if self._client is None:
            return self._request("POST", "write", {"db": self._database, "precision": "ns"}, data)
        # The service, because the client's `write` hides the status and takes any 2xx for success.
        post = WriteService(self._client.api_client).post_write_with_http_info
        with self._reaching():
            try:
                answer = post(
                    self._config.org,
                    self._database,
                    data,
                    precision="ns",
                    content_type="text/plain; charset=utf-8",
                    _preload_content=False,
                    urlopen_kw={"retries": False},
                )[0]
            except ApiException as error:
                if not error.status:
                    raise OSError(error.reason) from None
                return Answer(error.status, error.headers or {}, error.body)
            return Answer(answer.status, answer.headers, answer.data)

    def _request(
        self, method: str, path: str, query: Mapping[str, str], data: bytes | None = None
    ) -> Answer:
        url = f"{self._url}/{path}?{urlencode(query)}"
        with self._reaching():
            answer = self._http.request(method, url, body=data, retries=False, redirect=False)
        return Answer(answer.status, answer.headers, answer.data)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, urllib3.exceptions.HTTPError) as error:
            cause: BaseException = error
            while (earlier := cause.__cause__ or cause.__context__) is not None:
                cause = earlier
            why = self._safe(getattr(cause, "strerror", None) or str(cause))
            raise ServerError(f"cannot reach InfluxDB at {self.name}: {why}") from None

    def _error(self, answer: Answer) -> ServerError:
        message = f"InfluxDB at {self.name} answers {self._reason(answer)}"
        if answer.status in (401, 403):
            message += f"; check the token in {self._config.token_file or self._config.token_env}"
        elif answer.status == 404 and self._client and not answer.complaint:
            message += "; a server before 1.8 needs `database` in place of `org` and `bucket`"
        elif answer.status < 429:
            message += "; if that lasts, check `influxdb` in the robot's settings"
        return ServerError(message, seconds_to_wait(answer.headers.get("Retry-After", "")))

    def _reason(self, answer: Answer) -> str:
        return f"HTTP {answer.status} {self._safe(answer.complaint)}".rstrip()

    def _safe(self, text: str) -> str:
        """Short, printable and without the token, which some servers quote."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return printable(text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}")
