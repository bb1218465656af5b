"""The Celery task. A message holds a run's id and nothing else."""

from explorer.celery import app
from explorer.scenarios import runs


@app.task(name="podfate.execute")
def execute(run_id: str) -> None:
    runs.execute(run_id)
