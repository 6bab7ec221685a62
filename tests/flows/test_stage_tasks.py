import gc
import weakref

import numpy as np
from prefect import flow

from truegauge.tasks.retrying import retryable
from truegauge.tasks.stages import stage_tasks


def test_a_finished_stage_holds_neither_its_batch_nor_its_result(server):
    """Otherwise a check's memory would grow with every block of time."""

    @retryable("check")
    def check():
        with stage_tasks(None) as run:
            batch = np.ones(3)
            (result,) = run("screen", np.negative, [(batch,)])
            assert result.tolist() == [-1, -1, -1]
            held = [weakref.ref(batch), weakref.ref(result)]
            del batch, result
            gc.collect()
            return [array() is None for array in held]

    assert flow(lambda: check(), name="memory")() == [True, True]
