"""The process of our own Prefect server. It stops when its input closes, so it cannot outlive a killed parent."""

import gc
import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

# Long enough to finish setting up Prefect's database, which must not be left half made.
GRACE_SECONDS = 60


def main() -> None:
    started: list[Any] = []
    # On Windows, a read that waits on standard input blocks the loading of any library that looks at it.
    parent = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_stop_with_parent, args=(parent, started), daemon=True).start()
    gc.disable()
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = create_app(ephemeral="--scheduling" not in sys.argv, final=True)
    gc.freeze()
    gc.enable()
    lock = get_current_settings().home / "truegauge-start.lock"
    with suppress(OSError):  # the next line then fails too, and names the file
        lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()  # on Windows, FileLock takes a denied folder for a held lock, and waits for ever
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with FileLock(lock):  # two servers must not migrate one database at once
                started.append(self)
                await super().startup(sockets)
            if self.started and not self.should_exit:
                print(f"http://127.0.0.1:{listener.getsockname()[1]}/api", flush=True)
                os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe from here on

    Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)).run([listener])
    os._exit(0)


def _stop_with_parent(parent: int, started: list[Any]) -> None:
    os.read(parent, 1)
    if started:
        started[0].should_exit = True
        threading.Event().wait(GRACE_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    main()
