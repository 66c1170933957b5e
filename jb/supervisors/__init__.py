"""Implementations of the `Supervisor` protocol."""

lazy from jb.agent.protocols import Supervisor

__all__ = ["Supervisor"]
