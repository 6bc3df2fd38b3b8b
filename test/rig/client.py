"""A small client of the Kubernetes API. A kind is a key of kinds.KINDS, or a Kind."""

import copy
import json
import select
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .kinds import KINDS, Kind

Object = dict[str, Any]


class ApiError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


# What a request may raise while the server is down or starting.
UNAVAILABLE = (ApiError, OSError, HTTPException)


def _resolve(kind: str | Kind) -> Kind:
    return KINDS[kind] if isinstance(kind, str) else kind


class Client:
    """Safe to share between threads. It works in one namespace, or in all if that is empty."""

    def __init__(self, port: int, authority: Path, token: str) -> None:
        self.namespace = ""
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "rig"}
        self._kept = threading.local()

    def within(self, namespace: str) -> "Client":
        client = copy.copy(self)
        client.namespace = namespace
        return client

    def named(self, agent: str) -> "Client":
        """A client whose writes have `agent` as their field manager."""
        client = copy.copy(self)
        client._headers = self._headers | {"User-Agent": agent}
        return client

    def get(self, kind: str | Kind, name: str) -> Object | None:
        try:
            return self.request("GET", self.path(kind, name))
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def list(self, kind: str | Kind, **query: str) -> list[Object]:
        return [*self.request("GET", f"{self.path(kind)}?{urlencode(query)}")["items"]]

    def create(self, kind: str | Kind, obj: Object) -> Object:
        """Fills in apiVersion and kind."""
        kind = _resolve(kind)
        namespace = obj["metadata"].get("namespace", self.namespace)
        return self.request("POST", kind.path(namespace),
                            {"apiVersion": kind.api_version, "kind": kind.name} | obj)

    def patch(self, kind: str | Kind, name: str, merge: Object, subresource: str = "") -> Object:
        path = self.path(kind, name) + (subresource and f"/{subresource}")
        return self.request("PATCH", path, merge, "application/merge-patch+json")

    def delete(self, kind: str | Kind, name: str = "", propagation: str = "Background") -> Object:
        """With no name, deletes every object of the kind."""
        return self.request("DELETE", self.path(kind, name), {"propagationPolicy": propagation})

    def token_for(self, service_account: str) -> str:
        path = self.path("serviceaccount", service_account) + "/token"
        return str(self.request("POST", path, {"spec": {}})["status"]["token"])

    def path(self, kind: str | Kind, name: str = "") -> str:
        return _resolve(kind).path(self.namespace, name)

    def request(self, method: str, path: str, body: object = None,
                content_type: str = "application/json") -> Object:
        connection = self._kept_connection()
        try:
            connection.request(method, path, None if body is None else json.dumps(body).encode(),
                               self._headers | {"Content-Type": content_type})
            reply = connection.getresponse()
            text = reply.read().decode()
        except BaseException:
            connection.close()
            raise
        if reply.status >= 300:
            raise ApiError(reply.status, f"{method} {path}: {text}")
        is_json = reply.headers.get_content_type() == "application/json"
        return dict(json.loads(text)) if is_json else {"text": text}

    def watch(self, kind: str | Kind, version: str) -> Iterator[Object]:
        """Watch events after `version`, until the server ends the stream."""
        query = urlencode({"watch": 1, "resourceVersion": version, "timeoutSeconds": 86400})
        with closing(self._connect(timeout_s=None)) as connection:
            connection.request("GET", f"{self.path(kind)}?{query}", headers=self._headers)
            reply = connection.getresponse()
            if reply.status != 200:
                raise ApiError(reply.status, reply.read().decode())
            while (line := reply.readline()).endswith(b"\n"):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                yield event

    def _connect(self, timeout_s: float | None) -> HTTPSConnection:
        return HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=timeout_s)

    def _kept_connection(self) -> HTTPSConnection:
        if not hasattr(self._kept, "connection"):
            self._kept.connection = self._connect(timeout_s=120)
        connection: HTTPSConnection = self._kept.connection
        if connection.sock:
            # An idle connection turns readable when the server closes it.
            poll = select.poll()
            poll.register(connection.sock, select.POLLIN)
            if poll.poll(0):
                connection.close()
        return connection
