"""The rig does what the other tests trust it to do."""

import json
import queue
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

from rig import ClusterTest, holds, is_ready, until


def config_map(name):
    return {"metadata": {"name": name}}


class Rig(ClusterTest):
    def watch_through_proxy(self, kind):
        names = queue.SimpleQueue()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        path = self.kube.path(kind)
        version = self.kube.request("GET", path)["metadata"]["resourceVersion"]
        stream = opener.open(f"{self.proxy.url}{path}?resourceVersion={version}&watch=true")

        def read():
            for line in stream:
                names.put(json.loads(line)["object"]["metadata"]["name"])

        threading.Thread(target=read, daemon=True).start()
        return names

    def test_the_proxy_delays_only_the_held_kind(self):
        config_maps, secrets = map(self.watch_through_proxy, ["configmap", "secret"])
        with self.proxy.holding("configmap"):
            self.kube.create("configmap", config_map("late"))
            self.kube.create("secret", config_map("prompt"))
            self.assertEqual(secrets.get(timeout=60), "prompt")
            holds(config_maps.empty, "the held stream is silent", 0.5)
        self.assertEqual(config_maps.get(timeout=60), "late")

    def test_stand_ins_make_a_deployment_and_an_ingress_ready(self):
        pod = {"metadata": {"labels": {"app": "web"}},
               "spec": {"containers": [{"name": "web", "image": "dev.local/web:1"}]}}
        self.kube.create("deployment", {"metadata": {"name": "web"}, "spec": {
            "selector": {"matchLabels": {"app": "web"}}, "template": pod}})
        self.kube.create("kingress", {"metadata": {"name": "web"}, "spec": {}})
        until(lambda: self.kube.get("deployment", "web")["status"].get("readyReplicas"), "a pod")
        until(lambda: is_ready(self.seen.get("kingress", "web")), "the Ingress")
        self.kube.delete("deployment", "web")
        self.kube.delete("kingress", "web")
        self.cluster.wait_empty(self.namespace)

    def test_the_witness_follows_a_restore(self):
        self.kube.create("configmap", config_map("kept"))
        snapshot = self.plane.snapshot()
        self.kube.create("configmap", config_map("lost"))
        until(lambda: self.seen.get("configmap", "lost"), "the second ConfigMap")
        self.plane.compact()
        self.plane.restore(snapshot)
        until(lambda: not self.seen.get("configmap", "lost"), "the second ConfigMap to go")
        self.assertTrue(self.kube.get("configmap", "kept"))

    def test_a_child_ends_when_its_parent_is_killed(self):
        script = (f"import pathlib, time, rig; log = pathlib.Path('{self.dir}/log');"
                  "child = rig.Process(['sh', '-c', 'echo up; exec sleep 600'], log);"
                  "child.start(); rig.until(child.output, 'the child');"
                  "print(child.pid, flush=True); time.sleep(600)")
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
            program = Path(f"/proc/{int(parent.stdout.readline())}/exe")
            self.assertTrue(program.exists())
            parent.kill()
        until(lambda: not program.exists(), "the child to end")
