"""The manifest of a study. One plan can resume another only if their fingerprints (`definition`) are equal."""

import platform
from datetime import date
from pathlib import Path

lazy import psutil

from jb.models.base import ModelInfo
from jb.records import FORMAT, Record
from jb.study.analysis.statistics import DecisionRule
from jb.study.arms import Arm


class Plan(Record):
    """`study.json`. `models` is keyed by role: `worker`, `judge`, or the name of a supervisor that is a model."""

    format: int = FORMAT
    definition: dict[str, str]
    title: str
    questions: int
    model_labelled: bool
    models: dict[str, ModelInfo]
    arms: tuple[Arm, ...]
    seed: int
    repeats: int
    memo: bool
    today: date
    rule: DecisionRule
    hardware: str
    replayed: bool = False
    paused: str = ""
    wall_seconds: float = 0.0
    rows: int  # the row count of the complete study


def describe_hardware() -> str:
    memory_gib = psutil.virtual_memory().total / 2**30
    return (
        f"{_get_processor_name()}, {psutil.cpu_count(logical=False)} cores, {memory_gib:.0f} GiB, {platform.system()}"
    )


def _get_processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(": ")[2]
    return platform.processor() or platform.machine()
