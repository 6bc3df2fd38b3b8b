"""The log against what people do without it: watch events in a file, and jq."""

import json
import shutil
import time

from rig import LOGBOOK, Cluster, Logbook, command

from .corpus import Corpus, namespace_of
from .report import Figures, progress, seconds


def _size(logbook: Logbook) -> int:
    return sum(path.stat().st_size for path in logbook.data_dir.rglob("*") if path.is_file())


def _history(logbook: Logbook, corpus: Corpus, copy: int) -> tuple[list[str], str]:
    """The same question as arguments of logbook, and as a jq program."""
    name = next(event.name for event in corpus.events if event.kind == "deployment")
    namespace = namespace_of(copy)
    return (["history", f"deployment/{name}", "-n", namespace, f"--data-dir={logbook.data_dir}"],
            f'select(.object | .kind == "Deployment" and .metadata.name == "{name}"'
            f' and .metadata.namespace == "{namespace}")')


def _start_up_s(logbook: Logbook) -> float:
    """Until it has caught up, after a first start has squared the log with this cluster."""
    logbook.start()
    logbook.stop()
    started = time.perf_counter()
    logbook.start()
    elapsed_s = time.perf_counter() - started
    logbook.stop()
    return elapsed_s


def measure(cluster: Cluster, corpus: Corpus, copies: int, time_reading: bool) -> Figures:
    """jq takes minutes to print a long file again, so `time_reading` may leave that out."""
    stream = cluster.dir / "stream.jsonl"
    logbook = Logbook(cluster.dir, cluster.plane.kubeconfig("logbook"))
    cluster.exits.callback(logbook.kill)
    events = corpus.write(stream, copies)
    progress(f"importing {events:,} events")
    import_s = seconds(LOGBOOK, "import", "--data-dir", logbook.data_dir, stream)
    figures: Figures = {
        "Events": events,
        "Bytes an event, in the file": stream.stat().st_size / events,
        "Bytes an event, in the log": _size(logbook) / events,
        "File over log": stream.stat().st_size / _size(logbook),
        "Import, s": import_s,
    }
    progress("running jq")
    if time_reading:
        reading_s = seconds("jq", "-c", ".", stream)
        figures |= {"jq -c ., s": reading_s, "jq -c . over import": reading_s / import_s}

    middle = (copies + 1) // 2
    arguments, program = _history(logbook, corpus, middle)
    history_s = seconds(LOGBOOK, *arguments, runs=21)
    jq_s = seconds("jq", "-c", program, stream)
    stream.unlink()

    # When that object was last seen, its copy was being torn down and copy 0 was whole.
    versions = json.loads(command(LOGBOOK, *arguments, "-o", "json").stdout)
    get_s = seconds(LOGBOOK, "get", "deployments", "-A", f"--at={versions[-1]['version']['seq']}",
                    "--data-dir", logbook.data_dir, runs=11)
    figures |= {
        "One object's history, ms": 1000 * history_s,
        "The same with jq, s": jq_s,
        "jq over history": jq_s / history_s,
        "get deployments -A --at, ms": 1000 * get_s,
        "Start-up until ready, ms": 1000 * _start_up_s(logbook),
    }
    shutil.rmtree(logbook.data_dir)
    return figures
