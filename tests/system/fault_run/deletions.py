"""Notes each cluster and fleet that the console calls deleted, even if it takes that back."""

import threading
from datetime import UTC, datetime

from fault_run.balancer import Balancer
from fault_run.records import Deletion


class DeletionWatch:
    def __init__(self, console: Balancer) -> None:
        self._console = console
        self.seen: dict[str, Deletion] = {}

    def keep_on(self, stop: threading.Event) -> None:
        while not stop.wait(2):
            self.look()

    def look(self) -> None:
        for kind in ("cluster", "fleet"):
            listed = self._console.all(f"/{kind}s", deleted="true")
            # A deletion that came and went between two looks has left a task.
            observed = self._console.all("/tasks", origin="observed", kind=f"{kind}.delete")
            seen_at = datetime.now(UTC)
            ids = {it["id"] for it in listed if it["deleted_at"]} | {task["target"] for task in observed}
            for gone in ids - self.seen.keys():
                resource = self._console.get(f"/{kind}s/{gone}")
                if kind == "cluster":
                    self.seen[gone] = Deletion(resource["provider_id"], None, seen_at)
                else:
                    cluster = self._console.get(f"/clusters/{resource['cluster']}")
                    self.seen[gone] = Deletion(cluster["provider_id"], resource["provider_id"], seen_at)
