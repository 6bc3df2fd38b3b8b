"""A recorder's memory, as its log grows and with many live pods.

A control plane that could make a million events, or hold 100,000 pods, would take far longer than
logbook does. So a stand-in serves copies of real pods, and passes other requests on to it.
"""

import itertools
import json
import shutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from rig import ApiError, Client, Cluster, Event, Logbook, until

from .corpus import Corpus
from .report import Figures

PODS_PATH = "/api/v1/pods"


class PodFeed(ThreadingHTTPServer):
    """Lists `live` pods that stay. Its watch sends pods that come and go, as far as allowed."""

    def __init__(self, real: Client, events: Sequence[Event], live: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.real = real
        pods = [event for event in events if event.kind == "pod"]
        self._lives = Corpus(pods)
        self._running = Corpus([*{event.uid: event for event in pods
                                  if "deletionTimestamp" not in event.metadata}.values()])
        self.live = live
        # The watch's copies come after all of the list's.
        self._first_copy = live // len(self._running.events) + 2
        self.version = self._first_copy * pods[-1].version
        self.allowed_copies = threading.Semaphore(0)
        self._copies = itertools.count(self._first_copy)
        self._latest_watch = object()
        self._listing: Iterator[str] = iter(())

    def allow(self, events: int) -> int:
        """Lets the watch send about so many more events, and returns exactly how many."""
        copies = max(1, round(events / len(self._lives.events)))
        self.allowed_copies.release(copies)
        return copies * len(self._lives.events)

    def page(self, offset: int, limit: int) -> str:
        if offset == 0:
            self._listing = (line[line.index('"object":') + 9:-2] for number in itertools.count()
                             for line in self._running.copy(number))
        end = min(offset + limit, self.live)
        metadata = {"resourceVersion": str(self.version),
                    "continue": str(end) if end < self.live else ""}
        items = ",".join(itertools.islice(self._listing, end - offset))
        return (f'{{"kind":"PodList","apiVersion":"v1","metadata":{json.dumps(metadata)},'
                f'"items":[{items}]}}')

    def watch(self) -> Iterator[str]:
        this = self._latest_watch = object()
        while self.allowed_copies.acquire(timeout=60):
            if this is not self._latest_watch:  # its client has gone
                return self.allowed_copies.release()
            lines = list(self._lives.copy(next(self._copies)))
            self.version = int(json.loads(lines[-1])["object"]["metadata"]["resourceVersion"])
            yield "".join(lines)


class _Handler(BaseHTTPRequestHandler):
    server: PodFeed

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path != PODS_PATH:
            self._pass_on()
        elif "watch" in query:
            self._reply(200, self.server.watch())
        else:
            self._reply(200, [self.server.page(int(query.get("continue", 0)),
                                               int(query.get("limit", self.server.live)))])

    def do_POST(self) -> None:
        self._pass_on(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _pass_on(self, body: object = None) -> None:
        if "watch=" in self.path:
            return self._reply(403, ["{}"])
        try:
            self._reply(200, [json.dumps(self.server.real.request(self.command, self.path, body))])
        except ApiError as error:
            self._reply(error.code, ["{}"])

    def _reply(self, code: int, chunks: Iterable[str]) -> None:
        with suppress(ConnectionError):
            self.send_response(code)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk.encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _recorder(cluster: Cluster, events: Sequence[Event],
              live: int) -> Iterator[tuple[PodFeed, Logbook]]:
    with PodFeed(cluster.kube, events, live) as feed:
        threading.Thread(target=feed.serve_forever, daemon=True).start()
        kubeconfig = cluster.plane.kubeconfig("logbook",
                                              server=f"http://127.0.0.1:{feed.server_port}")
        logbook = Logbook(cluster.dir, kubeconfig, ["--resources=pods"])
        try:
            logbook.start()
            yield feed, logbook
        finally:
            logbook.kill()
            feed.shutdown()
            shutil.rmtree(logbook.data_dir, ignore_errors=True)


def _once_it_has(records: int, logbook: Logbook) -> Figures:
    until(lambda: int(json.loads(logbook.ask("status", "-o", "json"))["lastSeq"]) >= records,
          f"{records} records", timeout_s=120 + records / 1000)
    return {"Records": records, "Peak memory, MiB": logbook.peak_memory_mib()}


def as_the_log_grows(cluster: Cluster, events: Sequence[Event], total: int) -> dict[str, Figures]:
    with _recorder(cluster, events, live=1000) as (feed, logbook):
        tenth = feed.live + feed.allow(total // 10)
        short = _once_it_has(tenth, logbook)
        return {"a tenth": short, "all": _once_it_has(tenth + feed.allow(total - tenth), logbook)}


def with_live_pods(cluster: Cluster, events: Sequence[Event], pods: int) -> Figures:
    with _recorder(cluster, events, live=pods) as (_, logbook):
        figures = _once_it_has(pods, logbook)
        logbook.stop()
        logbook.start()
        return figures | {"Peak memory after a restart, MiB": logbook.peak_memory_mib()}
