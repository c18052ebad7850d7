"""Starting jobs from a process that has the libraries loaded already. The workflow runs without it.

Importing them takes a second, which is most of a small job. So a local run keeps one process
that forks for each job. A job that cannot reach it, as on a cluster, runs by itself. Every job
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
from contextlib import suppress
from importlib import import_module
from typing import Any

_SOCKET = "SLICEWISE_LAUNCHER"
_KILLED = 128 + 9
_PRELOADED = (
    "prepare",
    "embed",
    "predict",
    "describe",
    "compare",
    "select",
    "control",
    "scorecard",
    "examine",
)


def start() -> Any:
    """Keep the result for as long as jobs may start. Elsewhere than on Linux, forking is unsafe."""
    import subprocess

    if sys.platform != "linux" or os.environ.get(_SOCKET) == "off":
        return None
    call = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    process = subprocess.Popen(
        call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    os.environ[_SOCKET] = process.stdout.readline().strip() if process.stdout else ""
    os.environ["SLICEWISE_JOB_MODULE"] = __name__
    return process


def serve() -> None:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, _Launcher(f"{folder}/socket", _Job) as server:
        print(server.server_address, flush=True)  # Jobs may queue up while the libraries load.
        gc.disable()  # Collecting garbage among the imports would take a sixth of their time.
        for stage in _PRELOADED:
            import_module(f"slicewise.workflow.stages.{stage}")
        import_module("slicewise.workflow.warming").warm_up()
        gc.freeze()
        # More jobs at once than the machine has cores would only slow each other.
        server.max_children = import_module("joblib").cpu_count()
        # Standard input ends when Snakemake does, however that happens.
        while sys.stdin not in select.select([sys.stdin, server], [], [])[0]:
            server.collect_children()
            server.handle_request()


class _Launcher(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 1024
    block_on_close = False


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for standard, given in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(given, standard)
        arguments, fingerprint, environment = json.loads(self.rfile.readline())
        os.environ.update(environment)
        # The libraries read the thread count when they were loaded.
        n_threads = min(int(environment["OMP_NUM_THREADS"]), import_module("joblib").cpu_count())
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
    return int(import_module("slicewise.workflow.job").main(arguments, fingerprint))


def _submit(arguments: list[str], fingerprint: str) -> int:
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            channel.connect(os.environ[_SOCKET])
        except OSError:
            return _run(arguments, fingerprint)
        socket.send_fds(channel, [b"."], [1, 2])
        channel.sendall(json.dumps([arguments, fingerprint, dict(os.environ)]).encode() + b"\n")
        status = channel.recv(1)
    return status[0] if status else _KILLED


if __name__ == "__main__":
    sys.exit(_submit(sys.argv[1:], sys.stdin.read()))
