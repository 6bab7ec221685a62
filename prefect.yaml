# Deployments for a Prefect server of your own. With truegauge installed where the worker runs:
#
#   prefect worker start --pool truegauge --type process
#   TRUEGAUGE_SITE=/srv/dam/truegauge.toml prefect deploy --all
#
# The path must be absolute, as a worker runs each flow in a temporary folder.
name: truegauge

# The flows come from the installed package, so there is no code to fetch.
pull: []

deployments:
  - name: nightly
    entrypoint: truegauge.flows.reprocess.reprocess
    parameters:
      site: "{{ $TRUEGAUGE_SITE }}"
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit: 1
    work_pool: &pool
      name: truegauge

  - name: on-request
    entrypoint: truegauge.flows.backfill.backfill
    parameters:
      site: "{{ $TRUEGAUGE_SITE }}"
    work_pool: *pool

  - name: monthly
    entrypoint: truegauge.flows.report.report
    parameters:
      site: "{{ $TRUEGAUGE_SITE }}"
      last_month: true
    schedules:
      # By 13:00 UTC the old month has ended in every time zone.
      - cron: "0 13 1 * *"
        timezone: UTC
    work_pool: *pool
