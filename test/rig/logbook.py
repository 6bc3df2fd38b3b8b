"""The program under test."""

import json
import subprocess
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from .client import UNAVAILABLE, Object
from .knative import SYSTEM_NAMESPACE
from .process import BUILD_DIR, Process, Word, free_port
from .waiting import until

LOGBOOK = BUILD_DIR / "logbook"


def command(*argv: Word, status: int | None = 0,
            stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a command to its end, and fails unless it exits with `status` (None takes any)."""
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=600)
    assert status in (None, done.returncode), (
        f"{' '.join(map(str, argv))} exited with {done.returncode}:\n"
        f"{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done


class Logbook(Process):
    """`logbook run` on free ports, with its data and its output under `directory`.

    Give a flag of your own as one word ("--listen=ADDR") to replace the one set here.
    """

    def __init__(self, directory: Path, kubeconfig: Path, flags: Sequence[Word] = (),
                 name: str = "logbook", executable: Path = LOGBOOK) -> None:
        self.name = name
        own = {"--data-dir": str(directory / f"{name}-data")} | {
            flag: f"127.0.0.1:{free_port()}"
            for flag in ("--listen", "--web-listen", "--metrics-listen")}
        others = []
        for word in map(str, flags):
            flag, _, value = word.partition("=")
            if flag in own:
                own[flag] = value
            else:
                others.append(word)
        self.data_dir = Path(own["--data-dir"])
        self.address = own["--listen"]
        self.web_address = own["--web-listen"]
        self.metrics_address = own["--metrics-listen"]
        super().__init__(
            [executable, "run", *(f"{flag}={value}" for flag, value in own.items()), *others],
            directory / f"{name}.log",
            {"KUBECONFIG": str(kubeconfig), "SYSTEM_NAMESPACE": SYSTEM_NAMESPACE, "POD_NAME": name})

    def start(self, wait: bool = True) -> None:
        super().start()
        if wait:
            self.wait_ready()

    def wait_ready(self) -> None:
        def ready() -> bool:
            self.check_running()
            return self.probe("/readyz")[0] == 200

        until(ready, f"{self.name} to be ready")

    def probe(self, path: str) -> tuple[int, str]:
        """Status and body from the metrics port; 0 if nothing answers."""
        with closing(HTTPConnection(self.metrics_address, timeout=60)) as connection:
            try:
                connection.request("GET", path)
                reply = connection.getresponse()
                return reply.status, reply.read().decode()
            except UNAVAILABLE as error:
                return 0, str(error)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have this name and these labels."""
        samples = (line.rpartition(" ") for line in self.probe("/metrics")[1].splitlines())
        return sum(float(value) for series, _, value in samples
                   if series.partition("{")[0] == name
                   and all(f'{label}="{text}"' in series for label, text in labels.items()))

    def ask(self, *args: Word, status: int | None = 0) -> str:
        """The output of a command: from the server while that runs, else from its directory."""
        source = f"--server={self.address}" if self.running else f"--data-dir={self.data_dir}"
        return command(*self.wrapper, LOGBOOK, *args, source, status=status).stdout

    def records(self) -> list[Object]:
        """The whole log, as `logbook export` writes it."""
        return [json.loads(line) for line in self.ask("export").split("\n") if line]

    def grpcurl(self, method: str, request: Object) -> str:
        return command("grpcurl", "-plaintext", "-d", json.dumps(request), self.address,
                       method).stdout

    def call(self, rpc: str, request: Object) -> list[Object]:
        """The messages that an RPC of logbook.v1.Logbook answers with."""
        # grpcurl indents each message, so only the start of one has "{" in the first column.
        text = self.grpcurl(f"logbook.v1.Logbook/{rpc}", request)
        return list(json.loads("[" + text.replace("}\n{", "},{") + "]"))
