"""Speed benchmarks, each against a peer library or a lower bound. `notebooks/benchmarks.ipynb` runs them."""

from jb.benchmarks.engine import in_process, start_up
from jb.benchmarks.overhead import harness, jobs
from jb.benchmarks.scale import vaults

__all__ = ["harness", "in_process", "jobs", "start_up", "vaults"]
