"""Under load, kills and restarts each part and Redis in turn, and cuts two of them off the network."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from stack import NOW, Gateway, Json, new_merchant, run

CALLERS = 8
OUTAGE_SECONDS = 6
RECOVERY_SECONDS = 5
# The gateway's deadline, and a little for the trip.
DEADLINE_SECONDS = 10.5
NETWORK = os.environ["COMPOSE_PROJECT_NAME"] + "_default"


@dataclass
class Story:
    """One merchant who got an opener and answered STOP, with every push and its acknowledgement."""

    pushes: list[tuple[str, str, Json]]
    acknowledgements: list[Json]


def live(gateway: Gateway) -> Story:
    pushes = new_merchant()
    story = Story(pushes, [gateway.push(*push) for push in pushes])
    (_, merchant_id, _), (_, first, _), (_, second, _) = pushes
    actions = gateway.tick([first], key=first)
    assert len(actions) == 1, "an opener was lost"
    assert not gateway.tick([first]), "an opener was sent twice"
    for turn, message in enumerate(("what does it cost?", "STOP"), 2):
        reply = {"conversation_id": actions[0]["conversation_id"], "merchant_id": merchant_id, "from_role": "merchant"}
        gateway.insist("/v1/reply", reply | {"message": message, "received_at": NOW, "turn_number": turn})
    assert not gateway.tick([second]), "an opt-out was broken"
    return story


def keep_calling(stop: threading.Event) -> tuple[list[Story], float]:
    gateway, stories = Gateway(), []
    while not stop.is_set():
        stories.append(live(gateway))
    return stories, gateway.slowest


def disturb(service: str, fault: str) -> float:
    """Returns how long a whole story took, once the fault was over."""
    container = run("docker-compose", "ps", "-q", service)
    if fault == "killed":
        begin, end = ["kill", container], ["start", container]
    else:
        begin = ["network", "disconnect", NETWORK, container]
        end = ["network", "connect", "--alias", service, NETWORK, container]
    run("docker", *begin)
    time.sleep(OUTAGE_SECONDS)
    run("docker", *end)
    started = time.monotonic()
    live(Gateway())
    return time.monotonic() - started


def main() -> None:
    gateway, stop = Gateway(), threading.Event()
    gateway.reset()
    faults = [(service, "killed") for service in ("composer", "guardrail", "context", "redis", "gateway")]
    recoveries = []
    with ThreadPoolExecutor(CALLERS) as pool:
        callers = [pool.submit(keep_calling, stop) for _ in range(CALLERS)]
        try:
            for service, fault in [*faults, ("composer", "cut off"), ("redis", "cut off")]:
                time.sleep(2)
                recoveries.append(disturb(service, fault))
                print(f"{service} {fault}: recovered in {recoveries[-1]:.1f} s", flush=True)
        finally:
            stop.set()
    stories = [story for caller in callers for story in caller.result()[0]]
    slowest = max(caller.result()[1] for caller in callers)

    for story in stories:
        assert [gateway.push(*push) for push in story.pushes] == story.acknowledgements, "a push was lost"
        assert not gateway.tick([context_id for _, context_id, _ in story.pushes[1:]]), "an opt-out was lost"
    print(f"{len(stories)} conversations: none lost, sent twice or reopened; the slowest answer took {slowest:.1f} s")
    assert slowest < DEADLINE_SECONDS, "a request outlived its deadline"
    assert max(recoveries) < RECOVERY_SECONDS, "recovery was slow"


if __name__ == "__main__":
    main()
