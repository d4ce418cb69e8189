"""A process that uses a cluster, one line of stdin at a time: `python cluster_user.py HOME [UID]`."""

import json
import os
import sys
from pathlib import Path

# The interpreter may lie in root's home, so what is otherwise imported late is imported before the user changes.
import platformdirs  # noqa: F401
import psutil  # noqa: F401

from core.base.store import cluster_creation  # noqa: F401
from core.base.store.cluster import Cluster
from core.base.system.refusal import Refusal

if __name__ == "__main__":
    if uid := next(map(int, sys.argv[2:]), None):
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    cluster = Cluster(Path(sys.argv[1]))
    for line in sys.stdin:
        try:
            answer = getattr(cluster, line.strip())()
        except Refusal as refusal:
            answer = {"refusal": str(refusal)}
        print(json.dumps(answer), flush=True)
