"""Addresses of the form HOST:PORT."""

import ipaddress
from urllib.parse import urlsplit

from .errors import InvalidInputError

DEFAULT_ADDRESS = "127.0.0.1:50051"


def is_loopback(address: str) -> bool:
    """Whether it stays on this machine."""
    try:
        host = urlsplit(f"//{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InvalidInputError(f"an address is HOST:PORT, such as {DEFAULT_ADDRESS}, not {address!r}")
    return host, int(port)
