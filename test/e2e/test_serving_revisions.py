"""Revisions on a real control plane: failures are told, and Deployments are left in peace."""

import hashlib
import json
import shutil
import urllib.request

from rig import ClusterTest, Process, condition, free_port, service, until
from rig.kinds import Kind

DEPLOYMENT = "web-00001-deployment"
HASH = "serving.knative.dev/deployment-hash"


class RevisionTest(ClusterTest):
    apiserver_flags = ("--feature-gates=MutatingAdmissionPolicy=true",
                       "--runtime-config=admissionregistration.k8s.io/v1beta1=true")

    def setUp(self):
        super().setUp()
        self.logbook = self.start_controller()

    def containers(self):
        return self.seen.get("deployment", DEPLOYMENT)["spec"]["template"]["spec"]["containers"]

    def service_says(self, words):
        until(lambda: words in condition(self.seen.get("ksvc", "web")).get("message", ""),
              f"the Service to say: {words}")
        return condition(self.seen.get("ksvc", "web"))

    def assert_rests(self, restart=False):
        """Nothing is written, even after a restart on an empty disk."""
        self.seen.settle()
        if restart:
            self.logbook.stop()
            shutil.rmtree(self.logbook.data_dir)
        before = len(self.writes())
        if restart:
            self.logbook.start()
            self.cluster.deploy(self.cluster.create_namespace(f"{self.namespace}-sign-of-life"),
                                service("web"))
        self.seen.settle()
        self.assertEqual(self.writes()[before:], [])


class Failures(RevisionTest):
    def forbid(self, resource):
        self.kube.create("resourcequota", {"metadata": {"name": "none"},
                                           "spec": {"hard": {resource: "0"}}})
        until(lambda: self.kube.get("resourcequota", "none")["status"], "the quota to apply")

    def test_a_pod_quota_reaches_the_service_outlasts_the_deadline_and_clears(self):
        self.forbid("pods")
        self.configure("config-deployment", {"progress-deadline": "1s"})
        self.kube.create("ksvc", service("web"))
        until(lambda: condition(self.seen.get("deployment", DEPLOYMENT), "Progressing")
              .get("status") == "False", "the deadline")
        self.seen.settle()
        self.assertEqual(self.service_says("exceeded quota")["reason"], "FailedCreate")
        self.kube.delete("resourcequota", "none")
        self.wait_ready("web")

    def test_a_refused_deployment_reaches_the_service_and_clears(self):
        self.forbid("count/deployments.apps")
        self.kube.create("ksvc", service("web"))
        self.assertEqual(self.service_says("exceeded quota")["reason"], "CreationFailed")
        self.kube.delete("resourcequota", "none")
        self.wait_ready("web")

    def test_a_container_that_was_killed_once_is_healthy_again(self):
        with self.cluster.kubelet.paused():
            self.kube.create("ksvc", service("web"))
            pod = until(lambda: self.seen.all("pod"), "a pod")[0]["metadata"]["name"]
            killed = {"name": "user-container", "image": "", "imageID": "", "ready": False,
                      "restartCount": 1,
                      "lastState": {"terminated": {"exitCode": 137, "message": "out of memory"}}}
            self.kube.patch("pod", pod, {"status": {"containerStatuses": [killed]}}, "status")
            self.assertEqual(self.service_says("out of memory")["reason"], "ExitCode137")
        self.wait_ready("web")


class Deployments(RevisionTest):
    def test_at_zero_everything_stays_and_repairs_leave_the_replicas_alone(self):
        self.deploy(service("web"))
        ready_from = len(self.seen.events("ksvc"))
        self.cluster.autoscaler.scale(self.namespace, "web-00001", 0)
        until(lambda: not self.seen.all("pod"), "the pods to go")
        self.assert_rests(restart=True)

        self.configure("config-deployment", {"queue-sidecar-image": "dev.local/queue-proxy:2"})
        until(lambda: self.containers()[1]["image"].endswith(":2"), "the new sidecar")
        self.assertEqual(self.seen.get("deployment", DEPLOYMENT)["spec"]["replicas"], 0)
        self.cluster.autoscaler.scale(self.namespace, "web-00001", 3)
        until(lambda: len(self.seen.all("pod")) == 3, "three pods")
        self.seen.settle()
        self.assertEqual([event for event in self.seen.events() if event.type == "DELETED"
                          and event.kind in ("deployment", "service")], [])
        self.assertEqual([event for event in self.seen.events("ksvc")[ready_from:]
                          if condition(event.object)["status"] != "True"], [])

    def test_hand_edits_are_repaired_but_a_restart_and_the_replicas_stay(self):
        self.deploy(service("web", env=[{"name": "MODE", "value": "fast"}]))
        restart = {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}
        self.kube.patch("deployment", DEPLOYMENT, {
            "spec": {"replicas": 2, "template": {"metadata": {"annotations": restart}}}})
        wanted = self.containers()
        for edit in ({"image": "dev.local/other"}, {"env": wanted[0]["env"][1:]}):
            edited = {"template": {"spec": {"containers": [wanted[0] | edit, wanted[1]]}}}
            generation = self.kube.patch("deployment", DEPLOYMENT,
                                         {"spec": edited})["metadata"]["generation"]
            until(lambda: self.seen.get("deployment", DEPLOYMENT)["metadata"]["generation"]
                  > generation and self.containers() == wanted, f"the repair of {edit}")
        spec = self.kube.get("deployment", DEPLOYMENT)["spec"]
        self.assertEqual(spec["replicas"], 2)
        self.assertLessEqual(restart.items(), spec["template"]["metadata"]["annotations"].items())

    def test_another_controllers_deployment_is_not_written(self):
        self.deploy(service("web", livenessProbe={"httpGet": {}}, resources={"limits": {"cpu": 1}}))
        self.logbook.stop()
        theirs = self.kube.get("deployment", DEPLOYMENT)
        theirs["metadata"]["labels"][HASH] = "1x2y3z"
        for entry in theirs["metadata"]["managedFields"]:
            entry["manager"] = entry["manager"].replace("logbook", "controller")
        self.kube.named("controller").request(
            "PUT", self.kube.path("deployment", DEPLOYMENT), theirs)
        self.assert_rests(restart=True)

        self.configure("config-deployment", {"queue-sidecar-memory-limit": "1Gi"})
        until(lambda: self.containers()[1]["resources"].get("limits"), "a later change to apply")


class Admission(RevisionTest):
    """A MutatingAdmissionPolicy stands in for a webhook: they act at the same point."""

    def mirror_images(self):
        group = "admissionregistration.k8s.io/v1beta1"
        patch = ('[JSONPatch{op: "replace", path: "/spec/template/spec/containers/0/image",'
                 ' value: "mirror.local/hello"}]')
        rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"],
                "operations": ["CREATE", "UPDATE"]}
        here = {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}}
        policy = Kind(group, "MutatingAdmissionPolicy", "mutatingadmissionpolicies", False)
        self.kube.create(policy, {
            "metadata": {"name": "mirror"},
            "spec": {"matchConstraints": {"resourceRules": [rule], "namespaceSelector": here},
                     "reinvocationPolicy": "Never",
                     "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}]},
        })
        self.kube.create(
            Kind(group, "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings", False),
            {"metadata": {"name": "mirror"}, "spec": {"policyName": "mirror"}})
        labels = {"app": "probe"}
        probe = {"metadata": {"name": "probe"}, "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels},
                         "spec": {"containers": [{"name": "probe", "image": "probe"}]}}}}
        until(lambda: "mirror.local" in str(self.kube.request(
            "POST", self.kube.path("deployment") + "?dryRun=All", probe)), "the policy to apply")

    def test_a_field_that_admission_rewrites_is_written_once(self):
        self.mirror_images()
        self.deploy(service("web"))
        self.assert_rests(restart=True)
        self.assertEqual(self.containers()[0]["image"], "mirror.local/hello")
        self.assertEqual([write.verb for write in self.writes() if write.resource == "deployments"],
                         ["create"])


class Digests(RevisionTest):
    def start_registry(self):
        self.registry = f"127.0.0.1:{free_port()}"
        config = self.dir / "registry.yml"
        config.write_text(json.dumps({
            "version": 0.1, "http": {"addr": self.registry},
            "storage": {"filesystem": {"rootdirectory": str(self.dir / "registry")}}}))
        process = Process(["docker-registry", "serve", config], self.dir / "registry.log")
        self.addCleanup(process.stop)
        process.start()
        until(lambda: "listening on" in process.output(), "the registry")

    def push(self, note):
        """Points the tag team/web:live at a new, empty index, and returns its digest."""
        media_type = "application/vnd.oci.image.index.v1+json"
        index = json.dumps({"schemaVersion": 2, "mediaType": media_type, "manifests": [],
                            "annotations": {"note": note}}).encode()
        request = urllib.request.Request(f"http://{self.registry}/v2/team/web/manifests/live",
                                         index, {"Content-Type": media_type}, method="PUT")
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        return "sha256:" + hashlib.sha256(index).hexdigest()

    def test_a_tag_is_resolved_once_it_exists_and_never_again(self):
        self.start_registry()
        self.kube.create("ksvc", service("web", image=f"{self.registry}/team/web:live"))
        self.assertEqual(self.service_says("Unable to fetch image")["reason"], "ContainerMissing")
        self.assertEqual(self.seen.all("deployment"), [])

        digest = self.push("first")
        self.wait_ready("web")
        self.push("second")
        self.assert_rests(restart=True)
        self.assertEqual(self.containers()[0]["image"], f"{self.registry}/team/web@{digest}")
        self.logbook.stop()
        self.logbook.ask("replay")
