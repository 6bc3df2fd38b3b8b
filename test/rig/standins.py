"""Stand-ins for the kubelet, the autoscaler and the ingress.

There are no nodes, so no container runs and no request is served. Each writes only the status
that the real component would.
"""

import ipaddress
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from .client import UNAVAILABLE, ApiError, Client, Object
from .knative import condition
from .witness import Event, Witness

WORKERS = 3


def _condition(obj: Object, name: str, status: str = "True", reason: str = "") -> Object:
    """The object's own condition if it already says this, so that its time stays."""
    present = condition(obj, name)
    if (present.get("status"), present.get("reason", "")) == (status, reason):
        return present
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {"type": name, "status": status, "lastTransitionTime": now} | (
        {"reason": reason} if reason else {})


class StandIn(ABC):
    """Calls act() on each changed object, and again if that fails."""

    # The kind whose event wakes it, and the kind of the same-named object that it then acts on.
    wakes: dict[str, str]

    def __init__(self, kube: Client, witness: Witness) -> None:
        self._kube = kube.named(type(self).__name__.lower() + "-stand-in")
        self._witness = witness
        self._queues = [queue.SimpleQueue[tuple[str, str, str]]() for _ in range(WORKERS)]
        self._written: dict[str, object] = {}
        self._active = threading.Event()
        self._active.set()
        witness.subscribe(self._notice)
        for work in self._queues:
            threading.Thread(target=self._work, args=[work], daemon=True).start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._active.clear()
        try:
            yield
        finally:
            self._active.set()

    def stop(self) -> None:
        self._active.clear()

    @abstractmethod
    def act(self, kube: Client, kind: str, obj: Object) -> None:
        """`kube` is in the object's namespace."""

    def _write_status(self, kube: Client, kind: str, obj: Object, status: Object) -> None:
        meta = obj["metadata"]
        stale = any(obj.get("status", {}).get(field) != status[field] for field in status)
        attempt = (meta["resourceVersion"], status)
        if stale and self._written.get(meta["uid"]) != attempt:
            kube.patch(kind, meta["name"], {"metadata": {"uid": meta["uid"]}, "status": status},
                       "status")
            self._written[meta["uid"]] = attempt

    def _notice(self, event: Event) -> None:
        if event.kind in self.wakes and event.type != "DELETED":
            self._wake(self.wakes[event.kind], event.namespace, event.name)

    def _wake(self, kind: str, namespace: str, name: str) -> None:
        # One object always goes to one worker, so it is never acted on twice at once.
        self._queues[hash(name) % WORKERS].put((kind, namespace, name))

    def _work(self, work: "queue.SimpleQueue[tuple[str, str, str]]") -> None:
        while True:
            kind, namespace, name = work.get()
            self._active.wait()
            try:
                if obj := self._witness.within(namespace).get(kind, name):
                    self.act(self._kube.within(namespace), kind, obj)
            except UNAVAILABLE as error:
                # These say that the object or its namespace is going, or has changed.
                if not (isinstance(error, ApiError) and error.code in (403, 404, 409, 422)):
                    time.sleep(0.25)
                    work.put((kind, namespace, name))


class Kubelet(StandIn):
    """Binds each pod, calls it ready, and finishes its deletion."""

    wakes = {"pod": "pod"}

    def act(self, kube: Client, kind: str, obj: Object) -> None:
        meta = obj["metadata"]
        path = kube.path("pod", meta["name"])
        if "deletionTimestamp" in meta:
            kube.request("DELETE", path,
                         {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}})
        elif not obj["spec"].get("nodeName"):
            kube.request("POST", f"{path}/binding",
                         {"metadata": {"name": meta["name"]}, "target": {"name": "stand-in"}})
        elif obj["status"]["phase"] == "Pending":
            address = ipaddress.ip_address("10.128.0.0") + int(meta["resourceVersion"])
            self._write_status(kube, kind, obj, {
                "phase": "Running",
                "podIP": str(address),
                "conditions": [_condition(obj, name)
                               for name in ("PodScheduled", "ContainersReady", "Ready")],
                "containerStatuses": [
                    {"name": container["name"], "image": container["image"], "imageID": "",
                     "ready": True, "restartCount": 0, "state": {"running": {}}}
                    for container in obj["spec"]["containers"]],
            })


class Ingress(StandIn):
    """Calls each generation of an Ingress or ClusterIngress ready."""

    wakes = {"kingress": "kingress", "clusteringress": "clusteringress"}

    def act(self, kube: Client, kind: str, obj: Object) -> None:
        self._write_status(kube, kind, obj, {
            "observedGeneration": obj["metadata"]["generation"],
            "conditions": [_condition(obj, name)
                           for name in ("LoadBalancerReady", "NetworkConfigured", "Ready")],
            **{f"{side}LoadBalancer": {
                "ingress": [{"domainInternal": f"{side}.gateway.svc.cluster.local"}]}
               for side in ("public", "private")},
        })


class Autoscaler(StandIn):
    """Gives each PodAutoscaler its ServerlessService and a status. It scales only when told to."""

    wakes = {"podautoscaler": "podautoscaler", "sks": "podautoscaler"}

    def __init__(self, kube: Client, witness: Witness) -> None:
        super().__init__(kube, witness)
        self._replicas: dict[str, int] = {}  # by the PodAutoscaler's UID

    def scale(self, namespace: str, revision: str, replicas: int) -> None:
        autoscaler = self._witness.within(namespace).get("podautoscaler", revision)
        assert autoscaler, f"{revision} has no PodAutoscaler"
        self._replicas[autoscaler["metadata"]["uid"]] = replicas
        self._kube.within(namespace).patch(
            "deployment", autoscaler["spec"]["scaleTargetRef"]["name"],
            {"spec": {"replicas": replicas}}, "scale")
        self._wake("podautoscaler", namespace, revision)

    def act(self, kube: Client, kind: str, obj: Object) -> None:
        meta = obj["metadata"]
        if "deletionTimestamp" in meta:
            return
        sks = self._witness.within(kube.namespace).get("sks", meta["name"])
        if not sks and meta["uid"] not in self._replicas:
            kube.create("sks", self._serverless_service(obj))
        replicas = self._replicas.setdefault(meta["uid"], 1)
        backed = condition(sks).get("status") == "True"
        initialized = backed or condition(obj, "ScaleTargetInitialized").get("status") == "True"
        active = (("False", "NoTraffic") if replicas == 0
                  else ("True", "") if backed else ("Unknown", "Queued"))
        self._write_status(kube, kind, obj, {
            "observedGeneration": meta["generation"],
            "serviceName": meta["name"] if initialized else "",
            "desiredScale": replicas,
            "actualScale": replicas if backed else 0,
            "conditions": [
                _condition(obj, "Active", *active),
                _condition(obj, "Ready", *active),
                _condition(obj, "ScaleTargetInitialized", "True" if initialized else "Unknown"),
            ],
        })

    @staticmethod
    def _serverless_service(autoscaler: Object) -> Object:
        meta, spec = autoscaler["metadata"], autoscaler["spec"]
        owner = {"apiVersion": autoscaler["apiVersion"], "kind": autoscaler["kind"],
                 "name": meta["name"], "uid": meta["uid"],
                 "controller": True, "blockOwnerDeletion": True}
        return {
            "metadata": {"name": meta["name"], "labels": meta.get("labels"),
                         "annotations": meta.get("annotations"), "ownerReferences": [owner]},
            "spec": {"mode": "Proxy", "objectRef": spec["scaleTargetRef"],
                     "protocolType": spec["protocolType"]},
        }
