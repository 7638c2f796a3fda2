"""With a slow model and a limit on each composer's calls, three composers must do nearly three times the work."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from stack import NOW, Gateway, new_merchant, run

SERVICES = ("composer", "guardrail", "model")
CALLERS = 24
WINDOW_SECONDS = 20
# For DNS to be read again and the queues to even out.
SETTLE_SECONDS = 5


def scale(composers: int) -> None:
    run("docker-compose", "up", "--no-build", "--wait", "--scale", f"composer={composers}", *SERVICES)


def keep_ticking(stop: threading.Event, written: list[float]) -> None:
    """Notes when each model-written opener came back. No tick may fail, even while replicas come and go."""
    gateway = Gateway()
    while not stop.is_set():
        pushes = new_merchant()[:2]
        for push in pushes:
            gateway.push(*push)
        status, answer = gateway.post("/v1/tick?explain=true", {"now": NOW, "available_triggers": [pushes[1][1]]})
        assert status == 200 and answer["actions"], f"a tick was lost: {status} {answer}"
        if answer["actions"][0]["author"]["llm"]:
            written.append(time.monotonic())


def main() -> None:
    scale(1)
    Gateway().reset()
    time.sleep(SETTLE_SECONDS)
    stop = threading.Event()
    written: list[float] = []
    rates = []
    with ThreadPoolExecutor(CALLERS) as pool:
        callers = [pool.submit(keep_ticking, stop, written) for _ in range(CALLERS)]
        try:
            for composers in (1, 3):
                scale(composers)
                time.sleep(SETTLE_SECONDS)
                before = len(written)
                time.sleep(WINDOW_SECONDS)
                rates.append((len(written) - before) / WINDOW_SECONDS)
            first, second, _ = run("docker-compose", "ps", "-q", "composer").split()
            run("docker", "stop", first)
            run("docker", "kill", second)
            time.sleep(SETTLE_SECONDS)
        finally:
            stop.set()
    for caller in callers:
        caller.result()
    one, three = rates
    print(f"openers a second: {one:.1f} with one composer, {three:.1f} with three ({three / one:.2f} times)")
    print("no tick failed while two composers were added, one stopped and one killed")
    assert three >= 2.7 * one


if __name__ == "__main__":
    main()
