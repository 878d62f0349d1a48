"""The public call `serve_study`, and the running server that it returns."""

import socket
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from memorability.errors import Parameter, UsageError, require_extra
from memorability.storage.paths import StrPath
from memorability.web.listener import create_listener, format_address

_MAX_PORT = 65535
_SHUTDOWN_TIMEOUT_S = 5
_POLL_INTERVAL_S = 0.5  # on Windows, Ctrl-C does not interrupt a wait that has no timeout
_UNSPECIFIED_HOSTS = ("", "0.0.0.0", "::")


class StudyServer:
    """A memory game that is being served on a background thread. It is a context manager.

    Attributes:
        url: The participants' link.
        preview_url: A link that plays the game and records nothing.

    Example:
        >>> server = memorability.serve_study("study", port=0, block=False)
        >>> server.preview_url
        'http://127.0.0.1:.../?preview=...'
        >>> server.close()
    """

    def __init__(self, directory: Path, host: str, port: int) -> None:
        require_extra("web", "starlette", "uvicorn", "markdown_it")
        import uvicorn

        from memorability.web.game.app import create_app
        from memorability.web.game.service import GameService

        with ExitStack() as stack:
            listener = stack.enter_context(create_listener(host, port))
            service = stack.enter_context(closing(GameService(directory)))
            config = uvicorn.Config(
                create_app(service),
                log_config=None,
                access_log=False,  # it would hold IP addresses
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_S,
            )
            self._resources = stack.pop_all()

        public_host = socket.gethostname() if host in _UNSPECIFIED_HOSTS else host
        self.url = f"http://{format_address(public_host, listener)}/"
        self.preview_url = f"{self.url}?preview={service.preview_key}"
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"StudyServer({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait(self) -> None:
        """Block until Ctrl-C, or until another thread calls `close`."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                self._thread.join(_POLL_INTERVAL_S)

    def close(self) -> None:
        """Finish the requests in progress, and stop. Players wait until it is served again."""
        self._server.should_exit = True
        self._thread.join()
        self._resources.close()


def serve_study(
    directory: StrPath, *, host: str = "127.0.0.1", port: int = 8000, block: bool = True
) -> StudyServer:
    """Run a study's memory game, and store the responses in its directory. It needs the web extra.

    Args:
        directory: A directory that `create_study` wrote.
        host: The address to listen on. The default is reachable only from this machine.
        port: The port. 0 selects any free one.
        block: Whether to print the links and serve until Ctrl-C, instead of returning at once.

    Returns:
        The `StudyServer`, which has stopped if `block` is set.

    Raises:
        DataError: `directory` is not a study, is damaged or read-only, or is of a newer release.
        MemorabilityError: The address is unavailable, or the web extra is not installed.

    Example:
        >>> with memorability.serve_study("study", port=0, block=False) as server:
        ...     print(server.url)
        http://127.0.0.1:.../
    """
    if not 0 <= port <= _MAX_PORT:
        raise UsageError(t"{Parameter('port')} must be from 0 to {_MAX_PORT}, not {port}.")
    server = StudyServer(Path(directory), host, port)
    if block:
        with server:
            print(f"Participants' link: {server.url}")
            print(f"Preview, which records nothing: {server.preview_url}", flush=True)
            server.wait()
    return server
