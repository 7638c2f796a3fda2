"""The compose stack under test, and merchants to feed it."""

import copy
import http.client
import json
import os
import subprocess
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = Any
NOW = "2026-04-26T10:30:00Z"
WORLD = json.loads((Path(__file__).parents[2] / "cli/demo/world.json").read_text(encoding="utf-8"))


def run(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Gateway:
    """One connection. A status of 0 means that the gateway itself could not be reached."""

    def __init__(self) -> None:
        self.link = http.client.HTTPConnection(urlsplit(os.environ["VERA_URL"]).netloc, timeout=30)
        self.slowest = 0.0

    def post(self, path: str, body: Json, key: str = "") -> tuple[int, Json]:
        headers = {"Authorization": f"Bearer {os.environ['VERA_API_KEY']}", "Idempotency-Key": key}
        started = time.monotonic()
        try:
            self.link.request("POST", path, json.dumps(body), headers)
            answer = self.link.getresponse()
            return answer.status, json.loads(answer.read())
        except (OSError, http.client.HTTPException):
            self.link.close()
            return 0, None
        finally:
            self.slowest = max(self.slowest, time.monotonic() - started)

    def insist(self, path: str, body: Json, key: str = "") -> Json:
        """Repeats a request through an outage, as a caller should."""
        for _ in range(300):
            status, answer = self.post(path, body, key)
            if status == 200:
                return answer
            assert status in (0, 503), f"{path} answered {status}: {answer}"
            time.sleep(0.1)
        raise AssertionError(f"{path} never recovered")

    def push(self, scope: str, context_id: str, payload: Json) -> Json:
        return self.insist("/v1/context", {"scope": scope, "context_id": context_id, "version": 1, "payload": payload})

    def tick(self, triggers: list[str], key: str = "") -> list[Json]:
        answer = self.insist("/v1/tick?explain=true", {"now": NOW, "available_triggers": triggers}, key)
        return list(answer["actions"])

    def reset(self) -> None:
        self.insist("/v1/teardown", {})
        for category in WORLD["categories"]:
            self.push("category", category["slug"], category)


def new_merchant() -> list[tuple[str, str, Json]]:
    """The pushes for a merchant and two triggers. Its figures are its own, so that no model answer is cached."""
    merchant_id = uuid.uuid4().hex
    triggers = [t for t in WORLD["triggers"] if t["id"] in ("demo_dip", "demo_renewal")]
    merchant = copy.deepcopy(next(m for m in WORLD["merchants"] if m["merchant_id"] == triggers[0]["merchant_id"]))
    merchant["performance"]["views"] = int(merchant_id[:5], 16)
    pushes = [("trigger", f"{t['id']}_{merchant_id}", t | {"merchant_id": merchant_id}) for t in triggers]
    return [("merchant", merchant_id, merchant), *pushes]
