"""A Prefect server for as long as one command lasts, when the user has none."""

import gc
import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile

from truegauge.detectors.errors import RunError
from truegauge.tasks.history import send_what_is_queued


@contextmanager
def prefect_api(meanwhile: Callable[[], object], *, scheduling: bool = False) -> Iterator[None]:
    """Point Prefect at the user's server, or at one of our own on loopback.

    Args:
        meanwhile: Slow imports to get through while the server starts on another core.
        scheduling: Whether the server must also run schedules and automations.
    """
    with ExitStack() as stack:
        server = None if os.environ.get("PREFECT_API_URL") else stack.enter_context(_OwnServer(scheduling))
        gc.disable()  # collecting during imports frees nothing, and takes a quarter of their time
        stack.callback(gc.enable)
        from prefect.settings import get_current_settings, temporary_settings

        if server and get_current_settings().api.url:  # set in the user's Prefect profile
            server.stop()
            server = None
        meanwhile()
        gc.freeze()
        gc.enable()
        if server:
            url = server.wait_until_ready()
            stack.enter_context(temporary_settings({"api.url": url, "api.auth_string": server.password}))
            stack.callback(send_what_is_queued)
        yield


class _OwnServer:
    def __init__(self, scheduling: bool) -> None:
        # A server runs what it is told to, so other users of this machine must not be able to tell it anything.
        self.password = f"truegauge:{secrets.token_urlsafe()}"
        self.complaints = TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "truegauge.flows.server_process", *(["--scheduling"] if scheduling else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.complaints,
            text=True,
            env=os.environ | {"PREFECT_SERVER_API_AUTH_STRING": self.password, "PREFECT_SERVER_UI_ENABLED": "false"},
            start_new_session=True,  # Ctrl-C must leave it up to record how the run ended
        )

    def __enter__(self) -> "_OwnServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.complaints.close()

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()  # closes its input, which is its signal to stop

    def wait_until_ready(self) -> str:
        for line in self.process.stdout or ():
            if line.startswith("http://"):
                return line.strip()
        self.complaints.seek(0)
        cause = " ".join(self.complaints.read().strip().splitlines()[-3:])
        raise RunError(f"Prefect's server did not start: {cause}")
