"""Knative's reconcilers on a real control plane: traffic, collection and settings."""

from pathlib import Path

from rig import SYSTEM_NAMESPACE, ClusterTest, condition, holds, is_ready, service, until

COLLECT_AT_ONCE = {
    "retain-since-create-time": "disabled",
    "retain-since-last-active-time": "disabled",
    "min-non-active-revisions": "0",
    "max-non-active-revisions": "0",
}
LATEST = {"latestRevision": True, "percent": 100}


def pin(revision, percent):
    return {"revisionName": revision, "percent": percent}


class ServingTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.logbook = self.start_controller()

    def release(self, version, revision=None, traffic=(LATEST,)):
        """Gives the Service "web" a new template."""
        spec = service("web", traffic=traffic, image=f"dev.local/web:{version}")["spec"]
        spec["template"]["metadata"] = {"name": revision}
        self.kube.patch("ksvc", "web", {"spec": spec})

    def revisions(self):
        return sorted(each["metadata"]["name"] for each in self.seen.all("revision"))

    def reachability(self, revision):
        return self.seen.get("podautoscaler", revision)["spec"].get("reachability")

    def splits(self):
        """Each split that the Ingress has had."""
        return [{each["serviceName"]: each["percent"]
                 for each in event.object["spec"]["rules"][0]["http"]["paths"][0]["splits"]}
                for event in self.seen.events("kingress", "web")]


class Collection(ServingTest):
    def test_a_revision_just_rolled_back_to_survives_late_streams(self):
        self.deploy(service("web", "web-v1"))
        for version in (2, 3):
            self.release(version, f"web-v{version}")
            self.wait_ready("web")
        until(lambda: self.reachability("web-v2") == "Unreachable", "web-v2 to leave the traffic")
        with self.proxy.holding("ksvc", "route"):
            self.kube.patch("ksvc", "web", {"spec": {"traffic": [pin("web-v1", 100)]}})
            self.configure("config-gc", COLLECT_AT_ONCE)
            until(lambda: "web-v2" not in self.revisions(), "web-v2 to be collected")
        self.wait_ready("web")
        self.assertEqual(self.revisions(), ["web-v1", "web-v3"])

    def test_a_revision_with_no_traffic_and_no_pods_stays_while_it_is_named(self):
        self.configure("config-gc", COLLECT_AT_ONCE)
        self.deploy(service("web"))
        self.cluster.autoscaler.scale(self.namespace, "web-00001", 0)
        for version in (2, 3):
            self.release(version, traffic=[pin("web-00001", 0), LATEST])
            self.wait_ready("web")
        until(lambda: "web-00002" not in self.revisions(), "web-00002 to be collected")
        self.assertEqual(self.revisions(), ["web-00001", "web-00003"])

    def test_collection_comes_when_it_is_due_with_no_event(self):
        self.configure("config-gc", {"retain-since-create-time": "disabled",
                                     "retain-since-last-active-time": "3s",
                                     "min-non-active-revisions": "0"})
        self.deploy(service("web"))
        self.release(2)
        until(lambda: self.revisions() == ["web-00002"], "web-00001 to be collected")
        events = self.seen.events("revision", "web-00001")
        left = next(event for event in events
                    if event.metadata["labels"]["serving.knative.dev/routingState"] == "reserve")
        self.assertGreater(events[-1].time - left.time, 1)

    def test_a_service_made_again_at_once_has_only_its_own_revisions(self):
        self.configure("config-gc", COLLECT_AT_ONCE)
        both = [pin("web-v1", 50), pin("web-v2", 50)]
        self.deploy(service("web", "web-v1"))
        self.release(2, "web-v2", both)
        self.wait_ready("web")
        with self.proxy.holding("revision"):
            self.kube.delete("ksvc", "web")
            uid = self.kube.create("ksvc", service("web", "web-v1"))["metadata"]["uid"]
            self.seen.settle()
        self.wait_ready("web")
        self.release(2, "web-v2", both)
        self.wait_ready("web")
        owners = [each["metadata"]["labels"]["serving.knative.dev/serviceUID"]
                  for each in self.kube.list("revision")]
        self.assertEqual(owners, [uid, uid])
        self.assertEqual(self.seen.resurrections(), [])


class Traffic(ServingTest):
    def test_the_old_revision_is_reachable_until_the_ingress_is_ready(self):
        self.deploy(service("web", "web-v1"))
        with self.cluster.ingress.paused():
            self.release(2, "web-v2")
            until(lambda: self.splits()[-1] == {"web-v2": 100}, "the Ingress to change")
            holds(lambda: self.reachability("web-v1") == "Reachable", "web-v1 is reachable", 1)
        until(lambda: self.reachability("web-v1") == "Unreachable", "web-v1 to be let go")

    def test_a_generation_gets_one_revision_while_their_stream_is_late(self):
        self.deploy(service("web"))
        with self.proxy.holding("revision"):
            self.release(2)
            self.wait_ready("web")
        self.assertEqual(self.revisions(), ["web-00001", "web-00002"])

    def test_pinning_a_revision_that_does_not_exist_fails_and_then_rests(self):
        self.kube.create("ksvc", service("web", traffic=[pin("web-v9", 100)]))
        until(lambda: condition(self.seen.get("ksvc", "web")).get("reason") == "RevisionMissing"
              and is_ready(self.seen.get("configuration", "web")), "the report")
        self.seen.settle()
        marks = {event.metadata["annotations"].get("serving.knative.dev/routes")
                 for event in self.seen.events("configuration")}
        self.assertEqual(marks, {"web"})

    def test_a_rollout_goes_in_steps_and_carries_on_after_a_crash(self):
        web = service("web")
        web["metadata"]["annotations"] = {"serving.knative.dev/rollout-duration": "5s"}
        self.deploy(web)
        self.release(2)
        until(lambda: "web-00002" in self.splits()[-1], "the rollout to start")
        self.logbook.kill()
        self.logbook.start()
        self.wait_ready("web")
        until(lambda: self.splits()[-1] == {"web-00002": 100}, "the last step")
        shares = [split.get("web-00002", 0) for split in self.splits()]
        self.assertEqual(shares, sorted(shares))
        self.assertIn(1, shares)

    def test_the_longest_name_gives_valid_children(self):
        self.deploy(service("n" * 57))
        self.assertEqual([write for write in self.writes() if write.code == 422], [])


class Burst(ClusterTest):
    def test_a_burst_of_writes_shares_few_connections(self):
        logbook = self.start_controller(kubeconfig=self.plane.kubeconfig("logbook"))

        def sockets():
            return sum(each.is_socket() for each in Path(f"/proc/{logbook.pid}/fd").iterdir())

        self.deploy(service("first"))
        before = sockets()
        logbook.pause()
        names = [f"app-{n}" for n in range(20)]
        for name in names:
            self.kube.create("ksvc", service(name))
        logbook.resume()
        self.wait_ready(*names)
        self.assertLess(sockets() - before, 12)
        self.assertEqual(logbook.metric("logbook_api_requests_total", code="0"), 0)


class Settings(ServingTest):
    def test_a_malformed_config_map_names_its_key_and_changes_nothing(self):
        self.deploy(service("web"))
        self.configure("config-network", {"domain-template": "{{.Name}}.{{.Domain}}",
                                          "rollout-duration": "soon"})
        system = self.cluster.witness.within(SYSTEM_NAMESPACE)
        until(lambda: any('rollout-duration is "soon"' in each["message"]
                          for each in system.all("event")), "the Warning")
        self.deploy(service("other"))
        self.assertEqual(self.kube.get("ksvc", "other")["status"]["url"],
                         f"http://other.{self.namespace}.example.com")

        self.configure("config-network", {"rollout-duration": None})
        until(lambda: self.seen.get("ksvc", "web")["status"]["url"] == "http://web.example.com",
              "the new template to apply")
