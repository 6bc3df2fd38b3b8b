"""What the tests of the web page share: a server, a browser, and a link between them."""

import functools
import json
import socket
import tempfile
import threading
import unittest
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl

from browser import Browser
from rig import LOGBOOK, Process, command, free_port, until
from story import Story


class Server(Process):
    """`logbook serve` on a story, until the module's last test."""

    def __init__(self, story: Story) -> None:
        directory = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
        self.address = f"127.0.0.1:{free_port()}"
        data = f"--data-dir={directory}/data"
        command(LOGBOOK, "import", data, "-", stdin="\n".join(story.lines) + "\n")
        super().__init__([LOGBOOK, "serve", data, f"--web-listen={self.address}",
                          "--listen=127.0.0.1:0"], directory / "serve.log")
        unittest.addModuleCleanup(self.stop)
        self.start()

    def start(self) -> None:
        before = self.output().count(self.address)
        super().start()

        def listening() -> bool:
            self.check_running()
            return self.output().count(self.address) > before

        until(listening, "logbook serve")


class Forwarder:
    """A stand-in for `kubectl port-forward`: another port, which can fall silent or go away."""

    def __init__(self, target: str) -> None:
        self._target = ("127.0.0.1", int(target.rpartition(":")[2]))
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        self._swallowed: bytes | None = None
        self.swallowed_calls = 0
        self.start()

    def start(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", self._port))
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    @contextmanager
    def swallowing(self, text: str) -> Iterator[None]:
        """Requests that have the text never get an answer, even after the block."""
        self._swallowed = text.encode()
        try:
            yield
        finally:
            self._swallowed = None

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            request = client.recv(1 << 16)
            if self._swallowed and self._swallowed in request:
                self.swallowed_calls += 1
                while client.recv(1 << 16):
                    pass
                return
            with socket.create_connection(self._target) as server:
                server.sendall(request)
                threading.Thread(target=_copy, args=[client, server], daemon=True).start()
                _copy(server, client)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@functools.cache
def _shared_browser() -> Browser:
    unittest.addModuleCleanup(_shared_browser.cache_clear)
    directory = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    return unittest.enterModuleContext(closing(Browser(Path(directory))))


class PageTest(unittest.TestCase):
    """The tests of one file share a browser. In none may the page throw, or load from elsewhere."""

    address = ""  # of the server that open() uses

    def setUp(self) -> None:
        super().setUp()
        self.page = _shared_browser()
        self.page.resize(1440, 800)
        self.addCleanup(self.page.open, "about:blank")

    def tearDown(self) -> None:
        self.page.evaluate("1")
        self.assertEqual(self.page.problems, [])
        self.assertEqual([url for url in self.page.requests
                          if not url.startswith((f"http://{self.address}/", "data:"))], [])

    def open(self, fragment: str, selector: str = ".label", text: str = "") -> None:
        self.page.open(f"http://{self.address}/{fragment}")
        self.page.requests.clear()
        self.page.problems.clear()
        self.page.sees(selector, text)

    def forward(self) -> Forwarder:
        """From here on, open() goes through the forwarder."""
        forwarder = self.enterContext(closing(Forwarder(self.address)))
        self.address = forwarder.address
        return forwarder

    def link(self, part: str = "") -> str:
        """The URL's fragment, once it has `part` and the page has left the place before it."""
        # The URL changes first. The page gives the history's entry a state when it follows.
        there = f"history.state !== null && location.hash.includes({json.dumps(part)})"
        until(lambda: bool(self.page.evaluate(there)), f"{part} in the URL")
        return str(self.page.evaluate("location.hash"))

    def place(self, part: str = "") -> dict[str, str]:
        return dict(parse_qsl(self.link(part)[1:]))

    def shows(self, selector: str, texts: list[str]) -> None:
        """Waits until the visible elements that match have just these texts."""
        with suppress(AssertionError):
            until(lambda: self.page.texts(selector) == texts, selector)
        self.assertEqual(self.page.texts(selector), texts)

    def pixels(self, colour: str) -> int:
        """How much of the lanes is drawn in one of the style sheet's colours."""
        return int(self.page.evaluate(f"""{{
            const canvas = document.getElementById("lanes"), context = canvas.getContext("2d");
            context.fillStyle = getComputedStyle(canvas).getPropertyValue("--{colour}");
            const [r, g, b] = context.fillStyle.match(/\\w\\w/g).map((hex) => parseInt(hex, 16));
            const {{data}} = context.getImageData(0, 0, canvas.width, canvas.height);
            data.filter((_, i) => i % 4 === 0 && data[i] === r && data[i + 1] === g &&
                                  data[i + 2] === b).length }}"""))

    def downloads(self) -> Path:
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=directory)
        return Path(directory)

    def saved(self, file: Path) -> str:
        until(file.exists, f"the download of {file.name}")
        return file.read_text()
