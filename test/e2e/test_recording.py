"""Connecting to a real API server, and following what it serves."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from rig import LOGBOOK, SOURCE_DIR, ClusterTest, Process, command, free_port, holds, until
from rig.kinds import Kind, crd

WIDGET = Kind("example.test/v1", "Widget", "widgets")
NARROW = "--resources=cm"


def setUpModule():
    """Makes a client certificate that is its own authority, for the API server to trust."""
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    Recording.certificate, Recording.key = folder / "client.crt", folder / "client.key"
    command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", "/CN=ann/O=system:masters", "-keyout", Recording.key,
            "-out", Recording.certificate)
    Recording.apiserver_flags = (f"--client-ca-file={Recording.certificate}",)


class Recording(ClusterTest):
    def kubeconfig(self, user=None, **cluster):
        """The rig's own, with another user, and with cluster fields replaced or removed."""
        config = json.loads(self.plane.kubeconfig("logbook").read_text())
        if user is not None:
            config["users"][0]["user"] = user
        fields = config["clusters"][0]["cluster"]
        fields.update({name.replace("_", "-"): value for name, value in cluster.items()})
        path = self.dir / "kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def versions(self, logbook, name):
        return [record for record in logbook.records()
                if (meta := record.get("object", {}).get("metadata", {})).get("name") == name
                and meta.get("namespace") == self.namespace]

    def recorded(self, logbook, name, count=1):
        return until(lambda: (found := self.versions(logbook, name))[count - 1:] and found,
                     f"{count} versions of {name}")

    def coverage(self, logbook, state):
        return [record["resource"]["kind"] for record in logbook.records()
                if record.get("state") == state]

    def assert_records(self, logbook, name="proof"):
        self.kube.create("configmap", {"metadata": {"name": name}})
        self.assertEqual(self.recorded(logbook, name)[0]["type"], "ADDED")

    def assert_connects(self, kubeconfig):
        self.assert_records(self.start_logbook(NARROW, kubeconfig=kubeconfig))

    def assert_refused(self, kubeconfig, *flags, saying):
        done = command(LOGBOOK, "run", f"--data-dir={self.dir}/data", f"--kubeconfig={kubeconfig}",
                       *flags, status=None)
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertRegex(done.stderr, saying)
        self.assertFalse((self.dir / "data").exists())

    def reader_of_config_maps(self, name="reader"):
        """The token of a service account that may follow this namespace's ConfigMaps alone."""
        self.kube.create("serviceaccount", {"metadata": {"name": name}})
        self.plane.kubectl("-n", self.namespace, "create", "role", name, "--verb=list,watch",
                           "--resource=configmaps")
        self.plane.kubectl("-n", self.namespace, "create", "rolebinding", name, f"--role={name}",
                           f"--serviceaccount={self.namespace}:{name}")
        return self.kube.token_for(name)

    def test_every_watchable_kind_is_followed_and_nothing_is_written(self):
        logbook = self.start_logbook(kubeconfig=self.kubeconfig())
        served = self.plane.kubectl("api-resources", "--verbs=list,watch", "--no-headers")
        followed = self.coverage(logbook, "followed")
        self.assertEqual(len(set(followed)), len(served.splitlines()) - 1)
        self.assertEqual([kind for kind in followed if kind.startswith("Event")], ["Event"])
        self.assertEqual([request for request in self.plane.requests() if request.is_write], [])

    def test_a_kill_loses_and_doubles_nothing_and_leaves_no_hole(self):
        logbook = self.start_logbook(NARROW)
        written = [self.kube.create("configmap", {"metadata": {"name": "web"}})]
        for count in range(30):
            written.append(self.kube.patch("configmap", "web", {"data": {"count": str(count)}}))
            if count % 10 == 3:
                logbook.kill()
            if count % 10 == 7:
                logbook.start()
        self.assertEqual([each["object"] for each in self.recorded(logbook, "web", 31)], written)
        self.assertEqual(self.coverage(logbook, "hole"), [])

    def test_a_kill_as_soon_as_a_new_recorder_is_ready_loses_nothing(self):
        for name in (f"new-{count}" for count in range(5)):
            logbook = self.start_logbook(NARROW, name=name)
            logbook.kill()
            self.kube.create("configmap", {"metadata": {"name": name}})
            self.kube.patch("configmap", name, {"data": {"a": "1"}})
            logbook.start()
            self.assertEqual(self.recorded(logbook, name)[0]["object"].get("data"), None)
            logbook.stop()

    def test_a_crd_is_followed_from_its_installation_to_its_removal(self):
        logbook = self.start_logbook()
        self.plane.install([crd(WIDGET)])
        until(lambda: "Widget.example.test" in self.coverage(logbook, "followed"), "the new kind")
        self.kube.create(WIDGET, {"metadata": {"name": "one"}})
        self.kube.delete("crd", "widgets.example.test")
        until(lambda: "Widget.example.test" in self.coverage(logbook, "dropped"), "its removal")
        self.assertEqual([each["type"] for each in self.versions(logbook, "one")],
                         ["ADDED", "DELETED"])

    def test_an_event_of_several_mebibytes_is_stored_whole(self):
        logbook = self.start_logbook(NARROW, kubeconfig=self.kubeconfig())
        # The server escapes each "<" as six bytes.
        large = self.kube.create("configmap", {"metadata": {"name": "large"},
                                               "data": {"text": "<€" * 250_000}})
        self.assertTrue(self.recorded(logbook, "large")[0]["object"] == large)

    def test_a_secret_changes_in_the_log_but_its_values_are_not_there(self):
        logbook = self.start_logbook("--resources=secrets")
        for value in ("Zmlyc3Qtc2VjcmV0", "b3RoZXItc2VjcmV0"):
            self.plane.kubectl("-n", self.namespace, "apply", "-f-", stdin=json.dumps({
                "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"},
                "data": {"password": value}}))
        first, second = self.recorded(logbook, "db", 2)
        self.assertNotEqual(first["object"]["data"], second["object"]["data"])
        stored = logbook.ask("export").encode() + b"".join(
            path.read_bytes() for path in logbook.data_dir.rglob("*") if path.is_file())
        self.assertNotRegex(stored, b"Zmlyc3Qtc2VjcmV0|b3RoZXItc2VjcmV0|(first|other)-secret")

    def test_forbidden_kinds_are_recorded_and_the_rest_followed(self):
        kubeconfig = self.kubeconfig({"token": self.reader_of_config_maps()})
        logbook = self.start_logbook(f"--namespace={self.namespace}", kubeconfig=kubeconfig)
        self.assert_records(logbook)
        self.assertIn("Secret", self.coverage(logbook, "dropped"))
        self.assertEqual(logbook.output().count("cannot follow secrets"), 1)

    def many_namespaces(self):
        """A flag that makes for some 400 watches."""
        return "--namespace=" + ",".join([self.namespace, *(f"absent-{n}" for n in range(9))])

    def test_many_watches_share_few_connections(self):
        logbook = self.make_logbook(self.many_namespaces(), kubeconfig=self.kubeconfig())
        logbook.wrapper = ["prlimit", "--nofile=64:256"]
        logbook.start()
        logbook.wrapper = []
        until(lambda: logbook.metric("logbook_streams", state="following") > 300, "the metric")
        self.assertNotIn("cannot follow", logbook.output())
        self.assert_records(logbook)
        self.kube.create("serviceaccount", {"metadata": {"name": "late-in-the-list"}})
        self.recorded(logbook, "late-in-the-list")

    def test_running_out_of_descriptors_is_named_and_fails_readiness(self):
        logbook = self.make_logbook(self.many_namespaces())  # the proxy speaks only HTTP/1.1
        logbook.wrapper = ["prlimit", "--nofile=128:128"]
        logbook.start(wait=False)
        until(lambda: "all of its 128 file descriptors" in logbook.output(), "the true cause")
        holds(lambda: logbook.probe("/readyz")[0] != 200, "not ready")

    def test_another_clusters_directory_is_refused_and_this_ones_has_its_name(self):
        shutil.copytree(SOURCE_DIR / "test/fixtures/data-1-serving", self.dir / "other")
        done = command(LOGBOOK, "run", f"--data-dir={self.dir}/other", "--cluster-name=staging",
                       f"--kubeconfig={self.kubeconfig()}", f"--listen=127.0.0.1:{free_port()}",
                       f"--web-listen=127.0.0.1:{free_port()}",
                       f"--metrics-listen=127.0.0.1:{free_port()}", status=1)
        uid = self.kube.get("namespace", "kube-system")["metadata"]["uid"]
        self.assertRegex(done.stderr, f'log of the cluster with ID .* "staging" \\(ID {uid}\\)')
        status = self.start_logbook(NARROW, "--cluster-name=staging").ask("status")
        self.assertRegex(status, rf"Cluster +staging\nCluster ID +{uid}\n")

    def test_a_replaced_token_file_is_used_with_no_restart(self):
        (self.dir / "token").write_text(self.reader_of_config_maps("old"))
        logbook = self.start_logbook(
            NARROW, f"--namespace={self.namespace}",
            kubeconfig=self.kubeconfig({"tokenFile": "token"}))
        (self.dir / "token").write_text(self.reader_of_config_maps("new"))
        self.kube.delete("serviceaccount", "old")
        self.plane.restart_apiserver()  # an open watch outlives its token
        self.assert_records(logbook)

    def test_a_client_certificate_connects(self):
        self.assert_connects(self.kubeconfig({"client-certificate": str(self.certificate),
                                              "client-key": str(self.key)}))

    def test_a_plugin_may_give_a_certificate(self):
        version = "client.authentication.k8s.io/v1"
        (self.dir / "answer").write_text(json.dumps({
            "apiVersion": version, "kind": "ExecCredential",
            "status": {"clientCertificateData": self.certificate.read_text(),
                       "clientKeyData": self.key.read_text()}}))
        self.assert_connects(self.kubeconfig({"exec": {
            "apiVersion": version, "command": "cat", "args": [str(self.dir / "answer")]}}))

    def test_tls_server_name_is_what_the_certificate_is_checked_against(self):
        server = f"https://localhost:{self.plane.port}"
        self.assert_refused(self.kubeconfig(server=server), saying="TLS with .* tls-server-name")
        self.assert_connects(self.kubeconfig(server=server, tls_server_name="127.0.0.1"))

    def test_an_unknown_authority_is_refused_unless_verification_is_off(self):
        self.assert_refused(self.kubeconfig(certificate_authority=None), saying="TLS with")
        self.assert_connects(self.kubeconfig(certificate_authority=None,
                                             insecure_skip_tls_verify=True))

    def test_kubectl_proxy_with_a_path_prefix_connects(self):
        port = free_port()
        proxy = Process(["kubectl", "proxy", f"--port={port}", "--api-prefix=/cluster/one/"],
                        self.dir / "proxy.log", {"KUBECONFIG": str(self.plane.admin_kubeconfig)})
        self.addCleanup(proxy.stop)
        proxy.start()
        until(lambda: "Starting to serve" in proxy.output(), "kubectl proxy")
        self.assert_connects(self.kubeconfig({}, server=f"http://127.0.0.1:{port}/cluster/one"))

    def test_bad_input_gets_one_line_and_makes_no_data_directory(self):
        self.assert_refused(self.dir / "absent", saying="cannot read kubeconfig")
        self.assert_refused(self.kubeconfig(server=f"https://127.0.0.1:{free_port()}"),
                            saying="cannot reach .* check that it is running")
        self.assert_refused(self.kubeconfig({"token": "wrong"}), saying="401 Unauthorized")
        self.assert_refused(self.kubeconfig(), "--resources=podz", saying='no resource "podz"')
        self.assert_refused(self.kubeconfig({"token": self.reader_of_config_maps()}),
                            "--resources=secrets", saying="secrets is forbidden .* grant list")
