"""Getting a run's task history to Prefect's server before that server stops."""


def send_what_is_queued() -> None:
    """Prefect sends events and logs in the background, over a connection that it keeps for the life of the process."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(at_exit=False)
    APILogWorker.drain_all(at_exit=False)
