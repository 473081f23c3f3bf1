"""HTTP's Retry-After header, as InfluxDB and the webhooks send it."""

import time
from email.utils import parsedate_to_datetime

LONGEST = 3600.0
"""Seconds up to which it is believed."""


def seconds_to_wait(header: str) -> float:
    """It holds seconds or a date. Anything else is no wait."""
    try:
        seconds = float(int(header[:9]))
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return min(max(seconds, 0.0), LONGEST)
