"""The input is permanent, and what a run makes of it is a cache."""

import secrets
import zlib
from functools import cached_property

from django.db import models
from django.urls import reverse

FORMAT_VERSION = 1


def new_id() -> str:
    """128 random bits: knowing the link is the only permission that reading needs."""
    return secrets.token_hex(16)


class Blob(models.Model):
    """A file's text, stored once however many scenarios hold it."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    size = models.PositiveBigIntegerField()
    compressed = models.BinaryField()

    @property
    def text(self) -> str:
        return zlib.decompress(self.compressed).decode()


class Scenario(models.Model):
    """An input. It never changes: editing it makes another, with this one as its parent."""

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    parent = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    format_version = models.PositiveSmallIntegerField(default=FORMAT_VERSION)
    namespace = models.CharField(max_length=253, blank=True)  # for the objects that name none
    redacted = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("scenario", args=[self.id])

    @cached_property
    def texts(self) -> dict[str, str]:
        return {file.name: file.blob.text for file in self.files.select_related("blob")}


class File(models.Model):
    scenario = models.ForeignKey(Scenario, on_delete=models.CASCADE, related_name="files")
    name = models.TextField()
    blob = models.ForeignKey(Blob, on_delete=models.PROTECT)

    class Meta:
        ordering = ["id"]


class Run(models.Model):
    """One piece of work on a scenario. This row, not the broker, is the truth about it."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    scenario = models.ForeignKey(Scenario, on_delete=models.CASCADE, related_name="runs")
    parent = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="children")
    kind = models.CharField(max_length=32)
    parameters = models.JSONField(default=dict)
    engine = models.CharField(max_length=64)
    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.CharField(max_length=200, blank=True)
    summary = models.JSONField(default=dict)  # small, and kept for good
    error = models.JSONField(null=True)  # `cause`; for an InputError also `file` and `line`
    created = models.DateTimeField(auto_now_add=True)

    @property
    def pending(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)

    def read(self, name: str) -> bytes | None:
        data = self.chunks.filter(name=name).values_list("data", flat=True).first()
        return None if data is None else bytes(data)


class Chunk(models.Model):
    """Part of a run's output, which only the engine version that wrote it may read."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="chunks")
    name = models.CharField(max_length=64)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_chunk_of_a_name")]
