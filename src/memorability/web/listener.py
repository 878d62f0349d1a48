"""Opening a server's listening socket."""

import socket

from memorability.errors import MemorabilityError, Parameter


def create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise MemorabilityError(
            t"Cannot listen on {host}:{port}: {error.strerror}. Try another {Parameter('port')}."
        ) from None
    # With Nagle's algorithm, each response waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def format_address(host: str, listener: socket.socket) -> str:
    _, bound_port, *_ = listener.getsockname()
    return f"[{host}]:{bound_port}" if ":" in host else f"{host}:{bound_port}"
