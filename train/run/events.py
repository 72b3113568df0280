"""The log that TensorBoard reads. Its own writer has a thread, whose failure would name no file and end the run."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from tindahan_env.support.files import appending


class EventLog:
    def __init__(self, folder: Path, step: int) -> None:
        """Whatever an earlier try logged after `step` is hidden."""
        folder.mkdir(exist_ok=True)
        self.write = appending(folder / f"events.out.tfevents.{time.time_ns()}")
        self._records = RecordWriter(self)
        self._add(file_version="brain.Event:2")
        if step:
            self._add(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def _add(self, **fields: object) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())

    def log(self, figures: Mapping[str, float], step: int) -> None:
        self._add(
            step=step, summary=Summary(value=[{"tag": name, "simple_value": one} for name, one in figures.items()])
        )
