"""The entries of `notify`: what each is called, which alerts it wants, and how it is reached."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from twin_node.common.actions import sources
from twin_node.common.errors import TwinError
from twin_node.common.terms import RANK
from twin_node.common.words import printable
from twin_node.model.config import Config
from twin_node.model.config.notify import ReceiverConfig
from twin_node.outputs.notify.ledger import Document
from twin_node.outputs.notify.transport import DeliveryError, Transport


class Receiver:
    """Its `key` and `label` hold nothing of its URL. Even the host may be a token."""

    def __init__(self, config: ReceiverConfig, place: int) -> None:
        self._config = config
        self.key = f"notify {hashlib.sha256(config.identity.encode()).hexdigest()[:8]}"
        how = "webhook" if config.webhook else "Apprise"
        self.label = f"receiver {printable(config.name or str(place))} ({how})"

    def wants(self, alert: Document) -> bool:
        """It ignores an alert only if it ignores each source that is over its own limit."""
        config = self._config
        kinds = {alert["kind"], *(s["kind"] for s in sources(alert) if not s.get("supporting"))}
        return (
            RANK[alert["level"]] >= RANK[config.min_level]
            and (config.categories is None or alert["category"] in config.categories)
            and not kinds <= set(config.ignore_kinds)
        )

    def check(self) -> None:
        """That its secrets are there and its URL is sound. Raises `DeliveryError`."""
        with self._explained():
            self._transport()

    def send(self, payload: Document) -> None:
        """Secrets are read each time, so a file's may be changed. Raises `DeliveryError`."""
        with self._explained():
            self._transport().send(payload)

    def _transport(self) -> Transport:
        if self._config.webhook:
            from twin_node.outputs.notify.webhook import Webhook

            return Webhook(self._config)
        from twin_node.outputs.notify.services import Service  # Apprise is slow to load.

        return Service(self._config)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DeliveryError as error:
            error.args = (f"{self.label}: {error}",)
            raise error from None
        except TwinError as error:
            raise DeliveryError(f"{self.label}: {error}") from None
        except Exception as error:  # Its text may quote a secret.
            raise DeliveryError(f"{self.label}: sending failed ({type(error).__name__})") from None


def receivers(config: Config) -> list[Receiver]:
    return [Receiver(each, place) for place, each in enumerate(config.notify, 1)]


def trial(robot: str) -> Document:
    """A test message. It has every key that a real one has."""
    action, evidence = "Test message", "This receiver is set up for the twin's alerts."
    return {
        **dict.fromkeys(("joint", "sensor", "cleared", "acknowledged", "critical", "due")),
        **dict.fromkeys(("confidence", "joined")),
        "sources": [],
        **dict.fromkeys(("simulated", "flapping", "withdrawn"), False),
        "id": 0,
        "category": "data",
        "kind": "test",
        "level": "info",
        "raised": time.time(),
        "message": f"{action}. {evidence}",
        "action": action,
        "evidence": evidence,
        "robot": robot,
        "event": "test",
        "event_id": secrets.token_hex(16),
    }
