"""A Prefect server for as long as one command lasts, when the user has none."""

import _thread
import gc
import logging
import os
import secrets
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from truegauge.detectors.errors import InputError, RunError
from truegauge.tasks.history import send_what_is_queued

log = logging.getLogger(__name__)

ANOTHER_HOME = "set PREFECT_HOME to a folder of truegauge's own. The archive does not depend on it."
# What the server's last words hold, and what to tell the user then.
CAUSES = {
    "Can't locate revision": "Prefect's database in {home} was made by a newer Prefect, and was left as it is. "
    f"Upgrade Prefect where truegauge is installed, or {ANOTHER_HOME}",
    "file is not a database": f"Prefect's database in {{home}} is damaged. Remove it, or {ANOTHER_HOME}",
    **dict.fromkeys(
        ("truegauge-start.lock", "readonly database", "unable to open database"),
        f"Prefect keeps its history in {{home}}, which cannot be written to. Allow writing there, or {ANOTHER_HOME}",
    ),
}


@contextmanager
def prefect_api(meanwhile: Callable[[], object], *, scheduling: bool = False) -> Iterator[None]:
    """Point Prefect at the user's server, or at one of our own on loopback.

    Args:
        meanwhile: Slow imports to get through while the server starts on another core.
        scheduling: Whether the server must also run schedules, and be started again if it dies.
    """
    with ExitStack() as stack:
        server = None if os.environ.get("PREFECT_API_URL") else stack.enter_context(_OwnServer(scheduling))
        gc.disable()  # collecting during imports frees nothing, and takes a quarter of their time
        stack.callback(gc.enable)
        warnings.filterwarnings("ignore", "Failed to create the Prefect home")  # our own message has the remedy
        from prefect.settings import get_current_settings, temporary_settings

        if server and get_current_settings().api.url:  # set in the user's Prefect profile
            server.stop()
            server = None
        _require_usable_proxy()
        meanwhile()
        gc.freeze()
        gc.enable()
        if server:
            url = server.wait_until_ready()
            stack.enter_context(temporary_settings({"api.url": url, "api.auth_string": server.password}))
            stack.callback(send_what_is_queued)
            if scheduling:
                threading.Thread(target=server.keep_up, args=(urlsplit(url).port,), daemon=True).start()
        else:
            _require_an_answer()
        yield


def _require_usable_proxy() -> None:
    """httpx makes no client at all, even for loopback, while a proxy is set that it cannot use."""
    import httpx

    try:
        httpx.Client(verify=False).close()  # it sends nothing, so it need not load certificates
    except (ValueError, httpx.InvalidURL):
        raise InputError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. "
            "Its address must start with http://, https:// or socks5://. Correct it, or unset it for truegauge."
        ) from None


def _require_an_answer() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise RunError(
                f"The Prefect server at {client.api_url.host} does not answer ({error}). "
                "Start it, or unset PREFECT_API_URL so that truegauge starts one of its own."
            )


class _OwnServer:
    def __init__(self, scheduling: bool) -> None:
        # A server runs what it is told to, so other users of this machine must not be able to tell it anything.
        self.password = f"truegauge:{secrets.token_urlsafe()}"
        self.options = ["--scheduling"] if scheduling else []
        self.complaints = TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.restarting = threading.Lock()
        self.stopped = False
        self.failure: RunError | None = None
        self.process = self._start(port=0)

    def __enter__(self) -> "_OwnServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.complaints.close()
        if self.failure:
            raise self.failure

    def _start(self, port: int) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "truegauge.flows.server_process", str(port), *self.options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.complaints,
            text=True,
            env=os.environ | {"PREFECT_SERVER_API_AUTH_STRING": self.password, "PREFECT_SERVER_UI_ENABLED": "false"},
            # Ctrl-C must leave it up to record how the run ended. The first is for POSIX, the second for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def stop(self) -> None:
        with self.restarting:
            self.stopped = True
            if self.process.returncode is None:
                self.process.communicate()  # closes its input, which is its signal to stop

    def wait_until_ready(self) -> str:
        from prefect.settings import get_current_settings

        for line in self.process.stdout or ():
            if line.startswith("http://"):
                return line.strip()
        self.complaints.seek(0)
        complaints = self.complaints.read().strip()
        for sign, advice in CAUSES.items():
            if sign in complaints:
                raise RunError(advice.format(home=get_current_settings().home))
        raise RunError(f"Prefect's server did not start: {' '.join(complaints.splitlines()[-3:])}")

    def keep_up(self, port: int) -> None:
        """Start it again at the same address whenever it dies. If that fails, end the command."""
        while True:
            self.process.wait()
            with self.restarting:
                if self.stopped:
                    return
                log.warning("Prefect's server has died. Starting it again.")
                self.process = self._start(port)
                try:
                    self.wait_until_ready()
                except RunError as error:
                    self.failure = error
                    _thread.interrupt_main()
                    return
