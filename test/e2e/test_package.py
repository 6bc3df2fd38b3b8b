"""Installed outside the checkout, logbook does its main job."""

import os

from rig import BUILD_DIR, SOURCE_DIR, ClusterTest, command, service


class Package(ClusterTest):
    def check_main_job(self, programs):
        logbook = self.start_controller(executable=programs / "logbook")
        self.deploy(service("web"))
        self.kube.delete("ksvc")
        self.cluster.wait_empty(self.namespace)
        history = command("env", f"--chdir={self.dir}", f"PATH={programs}:{os.environ['PATH']}",
                          "kubectl", "logbook", "history", "deploy/web-00001-deployment",
                          "-n", self.namespace, "--server", logbook.address).stdout
        self.assertIn(self.seen.lives("deployment", "web-00001-deployment")[0][:8], history)
        libraries = command("ldd", programs / "logbook").stdout
        self.assertNotIn(str(BUILD_DIR), libraries)
        self.assertNotIn(str(SOURCE_DIR), libraries)

    def test_cmake_install_gives_a_working_program_and_plugin(self):
        command("cmake", "--install", BUILD_DIR, "--prefix", self.dir / "prefix")
        self.check_main_job(self.dir / "prefix/bin")

    def test_the_deb_gives_a_working_program_and_plugin(self):
        command("cpack", "--config", BUILD_DIR / "CPackConfig.cmake", "-B", self.dir)
        [package] = self.dir.glob("logbook_*.deb")
        self.assertIn("librocksdb", command("dpkg-deb", "--field", package, "Depends").stdout)
        command("dpkg-deb", "--extract", package, self.dir / "root")
        self.check_main_job(self.dir / "root/usr/bin")
