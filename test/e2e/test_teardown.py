"""Nothing comes back after a deletion, however late the news of an owner is."""

import json

from rig import BUILD_DIR, ClusterTest, condition, holds, service, until

OWNERS = ("ksvc", "configuration", "revision", "route", "sks")
DEPLOYMENT = "web-00001-deployment"


class Teardown(ClusterTest):
    def check_with_each_owner_late(self, delete, may_create=()):
        logbook = self.start_controller()
        for late in OWNERS:
            with self.subTest(late=late):
                self.new_namespace()
                self.deploy(service("web"), service("api"))
                self.seen.settle(0.5)
                before = len(self.writes())
                with self.proxy.holding(late):
                    delete()
                    until(lambda: not self.seen.all("deployment"), "the Deployments to go")
                    self.seen.settle(0.5)
                self.cluster.wait_empty(self.namespace)
                self.assertEqual(self.seen.resurrections(), [])
                self.assertEqual([write for write in self.writes()[before:] if write.code == 201
                                  and write.resource not in may_create], [])
        self.assert_replays(logbook)
        return logbook

    def test_nothing_comes_back_after_a_background_deletion(self):
        logbook = self.check_with_each_owner_late(lambda: self.kube.delete("ksvc"))
        self.assertIn("Revision.serving.knative.dev",
                      [record["target"]["kind"] for record in logbook.records()
                       if record.get("result") == "stopped"])

    def test_nothing_comes_back_after_a_foreground_deletion(self):
        self.check_with_each_owner_late(lambda: self.kube.delete("ksvc", propagation="Foreground"))

    def test_nothing_comes_back_when_orphaned_children_are_deleted(self):
        def orphan_from_the_top():
            for kind in ("ksvc", "configuration", "route", "revision", "podautoscaler", "sks"):
                self.kube.delete(kind, propagation="Orphan")
                until(lambda: not any("orphan" in obj["metadata"].get("finalizers", [])
                                      for obj in self.kube.list(kind)), f"each {kind} to let go")
            for kind in ("deployment", "image", "kingress", "service", "endpoints"):
                self.kube.delete(kind)

        # An orphaned Route rightly warns that its Configuration has gone.
        self.check_with_each_owner_late(orphan_from_the_top, may_create=["events"])

    def test_nothing_comes_back_after_a_namespace_deletion(self):
        self.check_with_each_owner_late(lambda: self.kube.delete("namespace", self.namespace))
        until(lambda: not self.kube.get("namespace", self.namespace), "the namespace to go")

    def test_without_the_fence_the_deployment_comes_back(self):
        self.start_controller(executable=BUILD_DIR / "test/unfenced/logbook-unfenced")
        self.deploy(service("web"))
        self.seen.settle(0.5)
        with self.proxy.holding("revision"):
            self.kube.delete("ksvc")
            until(lambda: DEPLOYMENT in [event.name for event in self.seen.resurrections()],
                  "the Deployment to come back")
        self.cluster.wait_empty(self.namespace)

    def test_a_deleted_deployment_keeps_its_history(self):
        logbook = self.start_controller()
        self.deploy(service("web"))
        self.kube.delete("ksvc")
        self.cluster.wait_empty(self.namespace)
        request = {"kind": "deployment", "namespace": self.namespace, "name": DEPLOYMENT}

        def versions():
            return [reply["version"] for reply in logbook.call("History", request)]

        until(lambda: versions()[-1]["type"] == "DELETED", "the deletion to be recorded")
        self.assertEqual(versions()[0]["object"], self.seen.events("deployment")[0].object)


class Liveness(ClusterTest):
    def test_each_child_of_a_living_owner_comes_back_while_the_owner_is_late(self):
        logbook = self.start_controller()
        self.deploy(service("web"))
        for owner, kind, name in [
                ("revision", "deployment", DEPLOYMENT),
                ("revision", "image", "web-00001-cache-user-container"),
                ("route", "kingress", "web"),
                ("route", "service", "web"),
                ("sks", "service", "web-00001-private"),
                ("revision", "podautoscaler", "web-00001")]:
            with self.subTest(kind=kind, name=name), self.proxy.holding(owner):
                self.kube.delete(kind, name)
                until(lambda: len(self.seen.lives(kind, name)) == 2, f"{kind} {name} to come back")
        self.wait_ready("web")
        self.assert_replays(logbook)

    def test_a_revision_is_called_missing_only_if_it_is(self):
        def pin(revision):
            return [{"revisionName": revision, "percent": 100}]

        def called_missing():
            conditions = [condition(event.object, "AllTrafficAssigned")
                          for event in self.seen.events("route")]
            return [each["message"] for each in conditions if each.get("status") == "False"]

        self.start_controller()
        self.deploy(service("web", revision="web-v1"))
        with self.proxy.holding("revision"):
            self.kube.patch("ksvc", "web", service("web", "web-v2", pin("web-v2")))
            until(lambda: self.seen.get("revision", "web-v2"), "the second Revision")
            holds(lambda: not called_missing(), "no Revision is called missing")
        self.wait_ready("web")
        self.assertEqual(called_missing(), [])

        self.kube.patch("ksvc", "web", {"spec": {"traffic": pin("web-v9")}})
        self.assertEqual(until(called_missing, "a true report")[0],
                         'Revision "web-v9" referenced in traffic not found.')


class ReadOnly(ClusterTest):
    def check_writes_nothing(self, flags, awaited):
        before = len(self.plane.requests())
        self.kube.create("ksvc", service("web"))
        logbook = self.start_logbook(*flags)
        until(lambda: awaited in json.dumps(logbook.records()), f"{awaited} in the log")
        self.seen.settle()
        logbook.stop()
        # A review is a question, although it is sent as a create.
        self.assertEqual([request for request in self.plane.requests()[before:]
                          if request.is_write and not request.resource.endswith("reviews")], [])

    def test_a_recorder_writes_nothing(self):
        self.check_writes_nothing([], self.namespace)

    def test_a_dry_run_decides_but_writes_nothing(self):
        self.check_writes_nothing(["--control=serving", "--dry-run"], '"withheld"')
