"""How long ago something happened, even if the wall clock has been set since."""

import time
from typing import NamedTuple

from genes.client.storage import files


class Moment(NamedTuple):
    wall: float
    # Names the time since the machine started; empty where the system does not.
    boot: str = ""
    uptime: float = 0.0

    @classmethod
    def now(cls) -> "Moment":
        if not hasattr(time, "CLOCK_BOOTTIME"):
            return cls(time.time())
        boot = files.read_line("/proc/sys/kernel/random/boot_id")
        return cls(time.time(), boot, time.clock_gettime(time.CLOCK_BOOTTIME))

    def age(self) -> float:
        now = Moment.now()
        if self.boot and self.boot == now.boot:
            return max(now.uptime - self.uptime, 0.0)
        # What happened before the machine last started is at least that old.
        return max(now.wall - self.wall, now.uptime if self.boot else 0.0)
