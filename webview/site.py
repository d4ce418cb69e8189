"""What the pages need of the running process. This file stays light, since `up` imports it at its start."""

from dataclasses import dataclass

from core.base.sandbox.machine import Machine
from core.base.store.presence_connection import Presence


@dataclass(frozen=True)
class Site:
    machine: Machine
    presence: Presence
