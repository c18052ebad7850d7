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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

_SOCKET = "SLICEWISE_LAUNCHER"
_MODULE = "SLICEWISE_JOB_MODULE"
_KILLED = 128 + 9
_PRELOADED = (
    "prepare",
    "embed",
    "predict",
    "assemble",
    "describe",
    "compare",
    "select",
    "control",
    "scorecard",
    "examine",
    "collect",
)
# These come last and have heavy libraries of their own, which a second process loads meanwhile.
_PUBLISHING = ("report", "track")


@contextmanager
def running() -> Iterator[None]:
    """Jobs that start within this use it. Elsewhere than on Linux, forking is unsafe."""
    import subprocess

    if sys.platform != "linux" or os.environ.get(_SOCKET):
        yield
        return
    call = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    process = subprocess.Popen(
        call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert process.stdin
    assert process.stdout
    # Nobody waits for its end, since it may still be loading.
    threading.Thread(target=process.wait, daemon=True).start()
    with process.stdin, process.stdout:
        os.environ |= {_SOCKET: process.stdout.readline().strip(), _MODULE: __name__}
        try:
            yield
        finally:
            del os.environ[_SOCKET], os.environ[_MODULE]


def serve() -> None:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        server, publisher = (_Launcher(f"{folder}/{name}", _Job) for name in ("jobs", "publishing"))
        print(folder, flush=True)  # Jobs may queue up while the libraries load.
        gc.disable()  # Collecting garbage among the imports would take a sixth of their time.
        for stage in _PRELOADED:
            import_module(f"slicewise.workflow.stages.{stage}")
        warming = import_module("slicewise.workflow.warming")
        if not os.fork():
            try:
                server.server_close()
                os.nice(3)
                warming.load_for_publishing()
                _answer(publisher)
            finally:
                os._exit(0)
        publisher.server_close()
        warming.warm_up()
        _answer(server)


def _answer(server: "_Launcher") -> None:
    gc.freeze()
    # More jobs at once than the machine has cores would only slow each other.
    server.max_children = import_module("joblib").cpu_count()
    # Standard input ends when the run does, however that happens.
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
        arguments, fingerprint, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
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
            name = "publishing" if arguments[0] in _PUBLISHING else "jobs"
            channel.connect(f"{os.environ[_SOCKET]}/{name}")
        except OSError:
            return _run(arguments, fingerprint)
        socket.send_fds(channel, [b"."], [1, 2])
        request = [arguments, fingerprint, os.getcwd(), dict(os.environ)]  # noqa: PTH109 - pathlib loads slowly.
        channel.sendall(json.dumps(request).encode() + b"\n")
        status = channel.recv(1)
    return status[0] if status else _KILLED


if __name__ == "__main__":
    sys.exit(_submit(sys.argv[1:], sys.stdin.read()))
