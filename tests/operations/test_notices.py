"""A notice reaches the user's webhook, or the next run sends it again."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prefect.automations import Automation
from prefect.blocks.webhook import Webhook
from prefect.events import EventTrigger
from prefect.events.actions import CallWebhook


@pytest.fixture
def webhook(server, tmp_path):
    """A slow webhook on loopback with its automation. It refuses the notices in `refusing`."""

    class Answer(BaseHTTPRequestHandler):
        def do_POST(self):
            notice = self.rfile.read(int(self.headers["Content-Length"])).decode()
            time.sleep(0.3)
            if notice not in hook.refusing:
                hook.notices.append(notice)
            self.send_response(503 if notice in hook.refusing else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as hook:
        hook.notices, hook.refusing = [], []
        threading.Thread(target=hook.serve_forever, args=(0.01,), daemon=True).start()
        block = Webhook(url=f"http://127.0.0.1:{hook.server_port}").save(f"hook-{hook.server_port}")
        reprocessing = {"prefect.resource.role": "flow", "prefect.resource.name": "truegauge-reprocess"}
        automation = Automation(
            name="tell me",
            trigger=EventTrigger(expect={"truegauge.*"}, match_related=reprocessing),
            actions=[CallWebhook(block_document_id=block, payload="{{ event.event }} {{ event.resource.id }}")],
        ).create()
        yield hook
        automation.delete()
        hook.shutdown()


def test_each_opening_of_a_matter_is_announced_exactly_once(cli, webhook, sql):
    def run(days, last, status=0):
        values = np.r_[np.random.default_rng(0).normal(0, 0.1, 100), last].round(2)
        table = pd.DataFrame({"point": "A", "time": pd.date_range(end=days, periods=len(values)), "value": values})
        table.to_csv("dam.csv", index=False)
        webhook.notices.clear()
        return cli("reprocess", status=status)

    today, limit = (
        pd.Timestamp.now().normalize() - pd.Timedelta(days=2),
        "truegauge.review.limit-exceeded truegauge.dam.A",
    )
    Path("truegauge.toml").write_text("refresh_outputs = false\n[dam]\nsources = 'dam*.csv'\nregister = 'points.csv'")
    Path("points.csv").write_text("point,action_max\nA,2\n")
    Path("dam-bad.csv").write_text("no table here")
    webhook.refusing.append(limit)
    assert "'tell me' was answered 503" in run(today, [3] * 4, status=2).err
    assert "truegauge.input.set-aside truegauge.input" in webhook.notices
    Path("dam-bad.csv").unlink()
    webhook.refusing.clear()
    run(today, [3] * 4)
    assert webhook.notices == [limit]
    matter = sql("FROM matters WHERE reason = 'limit-exceeded'").matter.item()
    cli("review", "acknowledge", matter, "--why", "known")
    run(today + pd.Timedelta(days=1), [3] * 5)
    assert webhook.notices == []
    run(today + pd.Timedelta(days=2), [3] * 5 + [30])
    assert webhook.notices == [limit]
