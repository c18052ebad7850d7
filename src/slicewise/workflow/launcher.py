"""Starting jobs from processes that have the libraries loaded already. The workflow runs without it.

Importing them takes a second, which is most of a small job. So a local run keeps a few processes
that fork on request. A job that cannot reach them, as on a cluster, runs by itself. Every job
starts this module, so only the standard library may be imported at its top.
"""

import gc
import json
import os
import select
import socket
import socketserver
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

# In place of a stage: Snakemake itself, with the arguments that follow.
SNAKEMAKE = "snakemake"
_FOLDER = "SLICEWISE_LAUNCHER"
_MODULE = "SLICEWISE_JOB_MODULE"
_KILLED = 128 + 9
# These need heavy libraries that no other job does, so they are forked from other processes.
_SERVERS = {SNAKEMAKE: "snakemake", "report": "publishing", "track": "publishing"}
_USUAL_SERVER = "jobs"


@contextmanager
def running(for_snakemake: bool) -> Iterator[None]:
    """Jobs that start within this use it. Elsewhere than on Linux, forking is unsafe."""
    import subprocess

    # Jobs share the cores, and OpenMP's threads would spin on them while they wait for each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if sys.platform != "linux" or os.environ.get(_FOLDER):
        yield
        return
    call = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({for_snakemake})"]
    process = subprocess.Popen(
        call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert process.stdin
    assert process.stdout
    # The run does not wait for its end, since it may still be loading.
    threading.Thread(target=process.wait, daemon=True).start()
    with process.stdin, process.stdout:
        os.environ |= {_FOLDER: process.stdout.readline().strip(), _MODULE: __name__}
        try:
            yield
        finally:
            del os.environ[_FOLDER], os.environ[_MODULE]


def serve(for_snakemake: bool) -> None:
    from tempfile import TemporaryDirectory

    names = ["snakemake", "publishing"] if for_snakemake else ["publishing"]
    with TemporaryDirectory() as folder:
        servers = {name: _Server(f"{folder}/{name}", _Request) for name in (*names, _USUAL_SERVER)}
        print(folder, flush=True)  # Requests may queue up while the libraries load.
        gc.disable()  # Collecting garbage among the imports would take a sixth of their time.
        warming = import_module("slicewise.workflow.warming")
        for name in names:
            if not os.fork():
                try:
                    _answer(name, servers, warming.LOADERS[name])
                finally:
                    os._exit(0)
        _answer(_USUAL_SERVER, servers, warming.LOADERS[_USUAL_SERVER])


def _answer(name: str, servers: dict[str, _Server], load: Callable[[], None]) -> None:
    server = servers[name]
    for other in servers.keys() - {name}:
        servers[other].server_close()
    load()
    gc.freeze()
    # More jobs at once than the machine has cores would only slow each other.
    server.max_children = import_module("joblib").cpu_count()
    # Standard input ends when the run does, however that happens.
    while sys.stdin not in select.select([sys.stdin, server], [], [])[0]:
        server.collect_children()
        server.handle_request()


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 1024
    block_on_close = False


class _Request(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for standard, given in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(given, standard)
            os.close(given)
        arguments, fingerprint, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.update(environment)
        if arguments[0] != SNAKEMAKE:
            # The libraries read the thread count when they were loaded.
            n_threads = min(
                int(environment["OMP_NUM_THREADS"]), import_module("joblib").cpu_count()
            )
            import_module("threadpoolctl").threadpool_limits(n_threads)
        threading.Thread(target=self._end_with_the_client, daemon=True).start()
        gc.enable()
        status = _run(arguments, fingerprint)
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(bytes([status]))

    def _end_with_the_client(self) -> None:
        with suppress(OSError):
            self.request.recv(1)
        os._exit(1)


def _run(arguments: list[str], fingerprint: str) -> int:
    if arguments[0] != SNAKEMAKE:
        return int(import_module("slicewise.workflow.job").main(arguments, fingerprint))
    sys.argv = arguments
    try:
        import_module("snakemake.cli").main()
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
        return int(bool(ending.code))
    return 0


def _submit(arguments: list[str], fingerprint: str) -> int:
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            channel.connect(f"{os.environ[_FOLDER]}/{_SERVERS.get(arguments[0], _USUAL_SERVER)}")
        except KeyError, OSError:
            return _run(arguments, fingerprint)
        socket.send_fds(channel, [b"."], [1, 2])
        request = [arguments, fingerprint, os.getcwd(), dict(os.environ)]  # noqa: PTH109 - pathlib loads slowly.
        channel.sendall(json.dumps(request).encode() + b"\n")
        status = channel.recv(1)
    return status[0] if status else _KILLED


if __name__ == "__main__":
    sys.exit(_submit(sys.argv[1:], sys.stdin.read()))
