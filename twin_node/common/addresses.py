"""What is asked of a URL or a host before it is used."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_http(url: str) -> bool:
    """Whether it is a well-formed http or https URL with a host."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(sound) and url.isprintable() and " " not in url


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
