"""A log, judged by what the witness saw in its namespace."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from .client import Object
from .kinds import KINDS
from .witness import WATCHED_KINDS, Event, Witness

# The witness dates an event when it arrives, which is after it happened.
WITNESS_LAG_S = 5.0
_GIVEN_UP = re.compile("history starts here|earlier history was set aside")


def _identity(change: str, obj: Object) -> tuple[str, str]:
    # A deletion that logbook learned from a reply or a list has no version of its own.
    meta = obj["metadata"]
    return meta.get("uid", ""), "gone" if change == "DELETED" else meta["resourceVersion"]


def _by_identity(changes: Iterable[tuple[str, Object]]) -> dict[tuple[str, str], list[Object]]:
    """After an etcd restore, an object can get a version that it has had, with other content."""
    found = defaultdict(list)
    for change, obj in changes:
        found[_identity(change, obj)].append(obj)
    return found


def _kind_name(kind: str) -> str:
    return f"{KINDS[kind].name}.{KINDS[kind].group}".rstrip(".")


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _start(hole: Object) -> float:
    """A hole that says that earlier history was given up covers all of that."""
    return 0 if _GIVEN_UP.search(hole["reason"]) else _seconds(hole["since"])


class Comparison:
    """Each event that the witness's watches reported is recorded, altered, in_holes or lost."""

    def __init__(self, seen: Witness, records: list[Object]) -> None:
        self.holes = [record for record in records if record.get("state") == "hole"]
        observations = [record for record in records if "object" in record
                        and record["object"]["metadata"].get("namespace") == seen.namespace]
        logged = _by_identity((each["type"], each["object"]) for each in observations)
        events = [event for event in seen.events() if event.namespace]
        sent = _by_identity((event.type, event.object) for event in events)

        self.recorded: list[Event] = []
        self.altered: list[Event] = []  # recorded, but not as the server sent it
        self.in_holes: list[Event] = []
        self.lost: list[Event] = []
        for event in (event for event in events if not event.listed):
            identity = _identity(event.type, event.object)
            copies = logged[identity]
            if event.object in copies or (copies and event.type == "DELETED"):
                self.recorded.append(event)
            elif any(copy not in sent[identity] for copy in copies):
                self.altered.append(event)
            else:
                (self.in_holes if self._is_in_hole(event) else self.lost).append(event)

        self.doubled = self._doubled(records, seen.namespace)
        self.stale = self._stale(observations, seen)

    @property
    def is_sound(self) -> bool:
        return not (self.lost or self.doubled or self.altered or self.stale)

    def __str__(self) -> str:
        return (f"{len(self.recorded)} events recorded, {len(self.in_holes)} inside holes, "
                f"{len(self.lost)} lost, {len(self.doubled)} doubled, {len(self.altered)} altered")

    def _is_in_hole(self, event: Event) -> bool:
        return any(hole.get("resource", {}).get("kind", "") in ("", _kind_name(event.kind))
                   and _start(hole) <= event.time
                   and event.time - WITNESS_LAG_S < _seconds(hole["time"])
                   for hole in self.holes)

    @staticmethod
    def _doubled(records: list[Object], namespace: str) -> list[tuple[int, bool, str, str]]:
        """After an etcd restore a version can rightly come again, so each restore starts afresh."""
        counts = Counter[tuple[int, bool, str, str]]()
        restores = 0
        for record in records:
            restores += record.get("rewound", False)
            meta = record.get("object", {}).get("metadata", {})
            if meta.get("namespace") == namespace:
                counts[restores, record["type"] == "DELETED", meta.get("uid", ""),
                       meta.get("resourceVersion", "")] += 1
        return [version for version, count in counts.items() if count > 1]

    @staticmethod
    def _stale(observations: list[Object], seen: Witness) -> list[tuple[str, str, str]]:
        """The versions that are current in only one of the log and the cluster."""
        kinds = {(KINDS[kind].api_version, KINDS[kind].name): kind for kind in WATCHED_KINDS}
        latest = {(kinds.get((each["object"]["apiVersion"], each["object"]["kind"])),
                   each["object"]["metadata"]["name"]): each
                  for each in observations if not each.get("late")}
        in_log = {(kind, name, each["object"]["metadata"]["resourceVersion"])
                  for (kind, name), each in latest.items() if kind and each["type"] != "DELETED"}
        in_cluster = {(kind, obj["metadata"]["name"], obj["metadata"]["resourceVersion"])
                      for kind in WATCHED_KINDS for obj in seen.all(kind)
                      if "namespace" in obj["metadata"]}
        return sorted(in_log ^ in_cluster)
