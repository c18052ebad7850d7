"""Starting a job from a process that has the libraries loaded already.

Importing them takes a second, which is most of a small job. So a local run keeps one process
that forks for each job. A job that cannot reach it, as on a cluster, simply runs by itself.
Only the standard library may be imported here.
"""

import gc
import json
import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_SOCKET = "SLICEWISE_LAUNCHER"
_KILLED = 128 + 9
_LIBRARIES = (
    "pandas",
    "pydantic.main",
    "sklearn.cluster",
    "sklearn.ensemble",
    "sklearn.pipeline",
    "skops.io",
    "yaml",
)


def launch(stage: str) -> None:
    """What a rule's script calls. The job is on standard input, as it may be too long an argument."""
    arguments = [sys.stdin.read(), *sys.argv[1:]]
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            channel.connect(os.environ[_SOCKET])
        except (KeyError, OSError):
            sys.exit(_run(stage, arguments))
        socket.send_fds(channel, [b"."], [1, 2])
        channel.sendall(json.dumps([stage, arguments, dict(os.environ)]).encode() + b"\n")
        status = channel.recv(1)
    sys.exit(status[0] if status else _KILLED)


def _run(stage: str, arguments: list[str]) -> int:
    gc.disable()  # Collecting garbage among the imports would take a sixth of their time.
    job, module = (import_module(f"slicewise.stages.{name}") for name in ("job", stage))
    gc.freeze()
    gc.enable()
    return int(job.main(module, *arguments))


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for own, given in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(given, own)
        stage, arguments, environment = json.loads(self.rfile.readline())
        os.environ.update(environment)
        # The libraries read the thread count when they were loaded.
        import_module("threadpoolctl").threadpool_limits(int(environment["OMP_NUM_THREADS"]))
        threading.Thread(target=self._end_with_the_script, daemon=True).start()
        status = _run(stage, arguments)
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(bytes([status]))

    def _end_with_the_script(self) -> None:
        with suppress(OSError):
            self.request.recv(1)
        os._exit(1)


class _Launcher(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = max_children = 1024
    block_on_close = False


def _serve() -> None:
    with TemporaryDirectory() as folder, _Launcher(str(Path(folder, "socket")), _Job) as server:
        print(server.server_address, flush=True)  # Jobs may queue up while the libraries load.
        gc.disable()
        for name in _LIBRARIES:
            import_module(name)
        gc.freeze()
        # Standard input ends when Snakemake does, however that happens.
        while sys.stdin not in select.select([sys.stdin, server], [], [])[0]:
            server.handle_request()
            server.collect_children()


def start_launcher() -> Any:
    """Keep the result for as long as jobs may start. Elsewhere than on Linux, forking is unsafe."""
    if sys.platform != "linux":
        return None
    call = [sys.executable, "-P", "-m", __name__]
    process = subprocess.Popen(
        call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    os.environ[_SOCKET] = process.stdout.readline().strip() if process.stdout else ""
    return process


if __name__ == "__main__":
    _serve()
