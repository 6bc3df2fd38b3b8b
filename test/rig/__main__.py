"""Runs a command against a fresh control plane, with KUBECONFIG set, and exits as it does."""

import argparse
import os
import subprocess
import sys

from .cluster import Cluster


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m rig", description=__doc__)
    parser.add_argument("--stand-ins", action="store_true",
                        help="also play the kubelet, the autoscaler and the ingress")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    with Cluster(stand_ins=args.stand_ins) as cluster:
        env = os.environ | {"KUBECONFIG": str(cluster.plane.admin_kubeconfig)}
        return subprocess.call(["setpriv", "--pdeathsig", "KILL", *args.command], env=env)


sys.exit(main())
