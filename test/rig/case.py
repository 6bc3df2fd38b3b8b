"""The base class of tests that need a cluster."""

import functools
import itertools
import os
import tempfile
import unittest
from pathlib import Path
from typing import Any

from .client import Object
from .cluster import Cluster
from .comparison import Comparison
from .control_plane import Request
from .knative import SYSTEM_NAMESPACE
from .logbook import LOGBOOK, Logbook
from .process import Word

FULL = os.environ.get("LOGBOOK_FULL") == "1"

_test_numbers = itertools.count(1)


@functools.cache
def _shared_cluster(apiserver_flags: tuple[str, ...]) -> Cluster:
    unittest.addModuleCleanup(_shared_cluster.cache_clear)
    return unittest.enterModuleContext(Cluster(apiserver_flags))


class ClusterTest(unittest.TestCase):
    """The tests of one file share a cluster. Each has a namespace and a directory of its own.

    self.kube and self.seen are the client and the witness, within that namespace.
    """

    apiserver_flags: tuple[str, ...] = ()
    maxDiff = None

    def setUp(self) -> None:
        self.cluster = _shared_cluster(self.apiserver_flags)
        self.plane = self.cluster.plane
        self.proxy = self.cluster.proxy
        self.dir = Path(tempfile.mkdtemp(dir=self.cluster.dir))
        self._logbooks: list[Logbook] = []
        self.new_namespace()

    def new_namespace(self) -> None:
        """Moves self.kube and self.seen to a fresh namespace."""
        self.namespace = self.cluster.create_namespace(f"test-{next(_test_numbers)}")
        self.kube = self.cluster.kube.within(self.namespace)
        self.seen = self.cluster.witness.within(self.namespace)

    def make_logbook(self, *flags: Word, name: str = "logbook", kubeconfig: Path | None = None,
                     executable: Path = LOGBOOK) -> Logbook:
        """`logbook run`, by default behind self.proxy. It is stopped with the test."""
        logbook = Logbook(self.dir, kubeconfig or self.proxy.kubeconfig, flags, name, executable)
        self._logbooks.append(logbook)
        self.addCleanup(logbook.stop)
        return logbook

    def start_logbook(self, *flags: Word, wait: bool = True, **options: Any) -> Logbook:
        logbook = self.make_logbook(*flags, **options)
        logbook.start(wait)
        return logbook

    def start_controller(self, *flags: Word, **options: Any) -> Logbook:
        return self.start_logbook("--control=serving", *flags, **options)

    def configure(self, config_map: str, data: dict[str, str | None]) -> None:
        """Changes one of Knative's ConfigMaps until the end of the test."""
        system = self.cluster.witness.within(SYSTEM_NAMESPACE)
        before = (system.get("configmap", config_map) or {}).get("data", {})
        self.addCleanup(self.cluster.configure, config_map, {key: before.get(key) for key in data})
        self.cluster.configure(config_map, data)

    def deploy(self, *services: Object) -> None:
        self.cluster.deploy(self.namespace, *services)

    def wait_ready(self, *names: str, kind: str = "ksvc") -> None:
        self.cluster.wait_ready(self.namespace, *names, kind=kind)

    def writes(self) -> list[Request]:
        """logbook's writes in this test's namespace so far, refused ones included."""
        return [request for request in self.plane.requests()
                if request.is_write and request.namespace == self.namespace]

    def compare(self, logbook: Logbook) -> Comparison:
        return Comparison(self.seen, logbook.records())

    def assert_replays(self, logbook: Logbook) -> None:
        """Stops logbook, and checks that its log has decisions and that replay makes the same."""
        logbook.stop()
        self.assertRegex(logbook.ask("replay"), r"\b[1-9][\d,]* decisions")

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        def problems() -> int:
            return len(result.errors) + len(result.failures) if result else 0

        before = problems()
        outcome = super().run(result)
        if problems() > before:
            for logbook in getattr(self, "_logbooks", []):
                print(f"--- {logbook.name} in {self.id()}\n{logbook.tail()}", flush=True)
        return outcome
