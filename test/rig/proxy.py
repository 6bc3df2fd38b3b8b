"""A slow or broken network between one client and the API server."""

import asyncio
import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .control_plane import ControlPlane
from .kinds import KINDS

_WATCH = re.compile(rb"GET ([^? ]+)\?(?:\S*&)?watch=(?:1|true)\b")
_NAMESPACE = re.compile(r"/namespaces/[^/]+(?=/)")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_AUTHORIZATION = re.compile(rb"\r\nauthorization:[^\r]*", re.IGNORECASE)


class Proxy:
    """Takes plain HTTP/1.1 on loopback, as `kubectl proxy` does, and passes it on as `user`."""

    def __init__(self, plane: ControlPlane, user: str = "logbook") -> None:
        self._plane = plane
        self._tls = ssl.create_default_context(cafile=plane.authority)
        self._authorization = f"\r\nAuthorization: Bearer {plane.tokens[user]}\r\n\r\n".encode()
        self._held: set[str] = set()  # paths of collections
        self._cut = False
        self._stopped = False
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.kubeconfig = plane.kubeconfig(user, server=self.url)
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener)],
                                        daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped = True
        self._thread.join()

    @contextmanager
    def holding(self, *kinds: str) -> Iterator[None]:
        """Delays the watch events of these kinds to the end of the block. Reads go through."""
        paths = {KINDS[kind].path() for kind in kinds}
        self._held |= paths
        try:
            yield
        finally:
            self._held -= paths

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Closes every connection, and each new one, until the end of the block."""
        self._cut = True
        try:
            yield
        finally:
            self._cut = False

    async def _serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._connect, sock=listener)
        while not self._stopped:
            await asyncio.sleep(0.1)
        server.close()

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            if not self._cut:
                await self._relay(reader, writer)
        except (OSError, asyncio.CancelledError):
            pass  # the server is down, or the proxy is stopping
        finally:
            writer.close()

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, upstream = await asyncio.open_connection(
            "127.0.0.1", self._plane.port, ssl=self._tls)
        watched = ""  # HTTP/1.1 has one request at a time, so the latest says what the reply is

        async def pass_requests() -> None:
            nonlocal watched
            while (head := await reader.readuntil(b"\r\n\r\n")) and not self._cut:
                watch, length = _WATCH.match(head), _LENGTH.search(head)
                watched = _NAMESPACE.sub("", watch[1].decode()) if watch else ""
                upstream.write(_AUTHORIZATION.sub(b"", head[:-4]) + self._authorization
                               + await reader.readexactly(int(length[1]) if length else 0))

        async def pass_replies() -> None:
            while (data := await replies.read(1 << 16)) and not self._cut:
                await _wait_while(lambda: watched in self._held, 0.02)
                writer.write(data)
                await writer.drain()

        tasks = [asyncio.create_task(job) for job in (
            pass_requests(), pass_replies(), _wait_while(lambda: not self._cut, 0.5))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            upstream.transport.abort()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _wait_while(check: Callable[[], bool], step_s: float) -> None:
    while check():
        await asyncio.sleep(step_s)
