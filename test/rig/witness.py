"""A watch of the cluster that shares nothing with logbook's, to judge logbook by."""

import copy
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .client import UNAVAILABLE, ApiError, Object
from .control_plane import ControlPlane
from .waiting import until

# What a Knative controller creates with an owner reference.
CHILD_KINDS = ("configuration", "route", "revision", "deployment", "image", "podautoscaler",
               "kingress", "service", "endpoints")
# Everything that comes of a Service.
SERVICE_KINDS = ("ksvc", *CHILD_KINDS, "sks", "replicaset", "pod")
WATCHED_KINDS = (*SERVICE_KINDS, "clusteringress", "clusterdomainclaim", "domainmapping",
                 "configmap", "event")


@dataclass(frozen=True, repr=False)
class Event:
    kind: str
    type: str  # ADDED, MODIFIED or DELETED
    object: Object
    time: float  # of its arrival, by time.time()
    listed: bool  # found by a list, where others are reported by a watch

    @property
    def metadata(self) -> Object:
        return dict(self.object["metadata"])

    @property
    def namespace(self) -> str:
        return str(self.object["metadata"].get("namespace", ""))

    @property
    def name(self) -> str:
        return str(self.object["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.object["metadata"]["uid"])

    @property
    def version(self) -> int:
        """One etcd holds every kind here, so this orders events of different kinds too."""
        return int(self.object["metadata"]["resourceVersion"])

    def __repr__(self) -> str:
        return f"{self.type} {self.kind} {self.namespace}/{self.name} at {self.version}"


class Witness:
    """Answers for one namespace and the cluster-scoped kinds, or for all if that is empty."""

    def __init__(self, plane: ControlPlane, kinds: Iterable[str] = WATCHED_KINDS) -> None:
        self.namespace = ""
        self._plane = plane
        self._events: list[Event] = []
        self._objects: dict[str, dict[tuple[str, str], Object]] = {kind: {} for kind in kinds}
        self._listed: set[str] = set()
        self._listeners: list[Callable[[Event], None]] = []
        self._stopped = threading.Event()

    def start(self) -> None:
        for kind in self._objects:
            threading.Thread(target=self._follow, args=[kind], daemon=True).start()
        until(lambda: len(self._listed) == len(self._objects), "the witness's first lists")

    def stop(self) -> None:
        self._stopped.set()

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def within(self, namespace: str) -> "Witness":
        view = copy.copy(self)
        view.namespace = namespace
        return view

    def get(self, kind: str, name: str) -> Object | None:
        objects = self._objects[kind]
        return objects.get((self.namespace, name)) or objects.get(("", name))

    def all(self, *kinds: str) -> list[Object]:
        return [obj for kind in kinds for (namespace, _), obj in self._objects[kind].copy().items()
                if self._covers(namespace)]

    def events(self, kind: str = "", name: str = "") -> list[Event]:
        return [event for event in self._events.copy() if self._covers(event.namespace)
                and kind in ("", event.kind) and name in ("", event.name)]

    def lives(self, kind: str, name: str) -> list[str]:
        """The UIDs that have had this name."""
        return [event.uid for event in self.events(kind, name) if event.type == "ADDED"]

    def settle(self, quiet_s: float = 1.0) -> None:
        """Waits until nothing has changed for a while."""
        called = time.time()
        until(lambda: time.time() - max([called, *(event.time for event in self._events[-1:])])
              > quiet_s, "the cluster to come to rest")

    def resurrections(self) -> list[Event]:
        """Children made a second time, for an owner that was already gone or terminating."""
        doomed: set[str] = set()
        made: set[tuple[str, str, str]] = set()
        found = []
        for event in sorted(self.events(), key=lambda event: event.version):
            if event.type == "DELETED" or "deletionTimestamp" in event.metadata:
                doomed.add(event.uid)
            elif event.type == "ADDED" and event.kind in CHILD_KINDS:
                for owner in event.metadata.get("ownerReferences", []):
                    child = (owner["uid"], event.kind, event.name)
                    if owner["uid"] in doomed and child in made:
                        found.append(event)
                    made.add(child)
        return found

    def _covers(self, namespace: str) -> bool:
        return not self.namespace or namespace in (self.namespace, "")

    def _follow(self, kind: str) -> None:
        cursor, restores = "", 0
        while not self._stopped.is_set():
            try:
                if not cursor or restores != self._plane.restores:
                    cursor, restores = self._list(kind), self._plane.restores
                for event in self._plane.client.watch(kind, cursor):
                    self._note(kind, event["type"], event["object"], listed=False)
                    cursor = event["object"]["metadata"]["resourceVersion"]
            except UNAVAILABLE as error:
                if isinstance(error, ApiError) and error.code == 410:
                    cursor = ""
                self._stopped.wait(0.25)

    def _list(self, kind: str) -> str:
        client = self._plane.client
        reply = client.request("GET", client.path(kind))
        before = {obj["metadata"]["uid"]: obj["metadata"] for obj in self._objects[kind].values()}
        after = {obj["metadata"]["uid"]: obj for obj in reply["items"]}
        for obj in [*self._objects[kind].values()]:
            if obj["metadata"]["uid"] not in after:
                self._note(kind, "DELETED", obj, listed=True)
        for uid, obj in after.items():
            if obj["metadata"] != before.get(uid):
                self._note(kind, "MODIFIED" if uid in before else "ADDED", obj, listed=True)
        self._listed.add(kind)
        return str(reply["metadata"]["resourceVersion"])

    def _note(self, kind: str, change: str, obj: Object, listed: bool) -> None:
        event = Event(kind, change, obj, time.time(), listed)
        self._events.append(event)
        if change == "DELETED":
            self._objects[kind].pop((event.namespace, event.name), None)
        else:
            self._objects[kind][event.namespace, event.name] = obj
        for listener in self._listeners:
            listener(event)
