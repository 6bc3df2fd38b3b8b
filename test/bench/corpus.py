"""Long watch streams, made of copies of a short real one."""

import itertools
import json
import random
import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rig import Event

from .controller import NAMESPACE

_UID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# What differs between copies. Where it stands in the text does not, so that is found only once.
_VARYING = re.compile(rf'({_UID}|\b{NAMESPACE}\b|(?<="resourceVersion":")\d+)')


def namespace_of(copy: int) -> str:
    return f"{NAMESPACE}-{copy}"


def with_expiry(events: Sequence[Event]) -> list[Event]:
    """Adds the deletion of what is left at the end: the Events, which expire within the hour."""
    left = [event for event in {event.uid: event for event in events}.values()
            if event.type != "DELETED"]
    versions = itertools.count(max(event.version for event in events) + 1)
    return [*events, *(
        replace(event, type="DELETED", object=event.object | {
            "metadata": event.metadata | {"resourceVersion": str(next(versions))}})
        for event in left)]


class Corpus:
    """Each copy is in a namespace of its own, with UIDs of its own and later resource versions."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = sorted(events, key=lambda event: event.version)
        self._lines = [_VARYING.split(json.dumps({"type": event.type, "object": event.object},
                                                 separators=(",", ":")) + "\n")
                       for event in self.events]
        self._words = sorted({word for line in self._lines for word in line[1::2]})
        self._versions_a_copy = self.events[-1].version
        # How many events come before the teardown.
        self.rising = next((n for n, event in enumerate(self.events) if event.type == "DELETED"),
                           len(self.events))

    def copy(self, number: int) -> Iterator[str]:
        uids = random.Random(number)
        replacements = {
            word: namespace_of(number) if word == NAMESPACE
            else str(int(word) + number * self._versions_a_copy) if word.isdigit()
            else str(uuid.UUID(int=uids.getrandbits(128), version=4))
            for word in self._words}
        for pieces in self._lines:
            line = pieces.copy()
            line[1::2] = [replacements[word] for word in pieces[1::2]]
            yield "".join(line)

    def write(self, path: Path, copies: int) -> int:
        """Copy 0 is never torn down, so each length has the same live objects. Returns a count."""
        with path.open("w") as file:
            file.writelines(itertools.islice(self.copy(0), self.rising))
            for number in range(1, copies + 1):
                file.writelines(self.copy(number))
        return self.rising + copies * len(self.events)
