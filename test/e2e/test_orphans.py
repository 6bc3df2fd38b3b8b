"""No cluster-scoped dependent outlives its owner, which Kubernetes does not see to."""

from concurrent.futures import ThreadPoolExecutor

from rig import FULL, ClusterTest, domain_mapping, holds, service, until


class DomainClaims(ClusterTest):
    def setUp(self):
        super().setUp()
        self.logbook = self.start_controller()
        self.deploy(service("web"))

    def map_domains(self):
        for n in range(5):
            self.kube.create("domainmapping", domain_mapping(f"{n}.{self.namespace}.test", "web"))
        until(lambda: len(self.seen.all("clusterdomainclaim")) == 5, "the claims")

    def wait_all_gone(self):
        until(lambda: not self.seen.all("domainmapping", "clusterdomainclaim"),
              "the mappings and their claims to go")

    def test_claims_go_although_their_stream_is_late(self):
        with self.proxy.holding("clusterdomainclaim"):
            self.map_domains()
            self.kube.delete("domainmapping")
            self.wait_all_gone()
        self.assert_replays(self.logbook)

    def test_claims_go_although_the_mappings_were_deleted_during_a_crash(self):
        self.map_domains()
        self.logbook.kill()
        self.kube.delete("domainmapping")
        self.logbook.start()
        self.wait_all_gone()


class ClusterIngresses(ClusterTest):
    def setUp(self):
        super().setUp()
        self.logbook = self.start_controller("--ingress-kind=ClusterIngress")

    def ours(self):
        return [ingress for ingress in self.seen.all("clusteringress")
                if self.namespace in ingress["metadata"].get("labels", {}).values()]

    def test_none_is_left_after_a_mass_deletion_with_a_crash_in_it(self):
        count = 200 if FULL else 12
        self.deploy(*(service(f"web-{n}") for n in range(count)))
        self.assertEqual(len(self.ours()), count)
        self.assertEqual(self.seen.all("kingress"), [])

        with ThreadPoolExecutor() as background:
            deletion = background.submit(self.kube.request, "DELETE", self.kube.path("ksvc")
                                         + "?fieldSelector=metadata.name!=web-0")
            until(lambda: len(self.ours()) < count, "the first ClusterIngress to go")
            self.logbook.kill()
            deletion.result()
        # However quick logbook was, this one is left for its successor.
        self.kube.delete("ksvc", "web-0")
        print(f"\n{len(self.ours())} of {count} were left at the crash", flush=True)
        self.logbook.start()

        self.cluster.wait_empty(self.namespace, timeout_s=120 + 2 * count)
        self.assertEqual(self.kube.list("clusteringress", labelSelector=(
            f"serving.knative.dev/routeNamespace={self.namespace}")), [])
        self.assertEqual(self.seen.resurrections(), [])
        self.assert_replays(self.logbook)

    def test_one_whose_route_is_already_gone_is_removed(self):
        self.deploy(service("web"))
        self.assertEqual(len(self.ours()), 1)
        self.logbook.kill()
        self.kube.patch("route", "web", {"metadata": {"finalizers": None}})
        self.kube.delete("ksvc")
        self.cluster.wait_empty(self.namespace)
        self.start_controller("--ingress-kind=ClusterIngress", f"--data-dir={self.dir}/empty")
        until(lambda: not self.ours(), "the ClusterIngress to go")

    def test_one_without_an_owner_label_is_left_alone(self):
        self.kube.create("clusteringress", {"metadata": {"name": "foreign"}, "spec": {}})
        self.deploy(service("web"))
        holds(lambda: self.kube.get("clusteringress", "foreign"), "the ClusterIngress is there")
