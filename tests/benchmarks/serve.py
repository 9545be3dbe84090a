"""Start-up time and memory of `genetree serve`: python -m tests.benchmarks.serve"""

import statistics
import tempfile
import time

import httpx

from tests.support.server import Server
from tests.support.services import wait_until

ROUNDS = 3


def seconds_to_start(server):
    started = time.monotonic()
    server.start()
    return time.monotonic() - started


def use(server):
    """Loads the detector, the author, the guard engine and the pages."""
    server.add_project("shop")
    for number, text in enumerate(["stop using print in this repo, use logging", "run the tests"]):
        message = {"conversation": "c", "id": str(number), "text": text}
        server.api.post("/projects/shop/messages", json=message).raise_for_status()
    wait_until(lambda: server.api.get("/projects/shop/messages/0").json()["settled"])
    write = {"type": "write", "path": "a.py", "content": "print(1)"}
    assert server.api.post("/projects/shop/checks", json=write).json()["hits"]
    with httpx.Client(base_url=server.url, follow_redirects=True) as browser:
        for page in server.sign_in_link(), "/p/shop/", "/inbox/", "/admin/":
            browser.get(page).raise_for_status()


def memory(server):
    usage = [process.memory_full_info() for process in server.processes()]
    rss, pss = (sum(getattr(each, kind, 0) for each in usage) / 1e6 for kind in ("rss", "pss"))
    return f"{rss:.0f} MB summed RSS, {pss:.0f} MB PSS, {len(usage)} processes"


def main():
    first, later = [], []
    for round_ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            server = Server(home)
            try:
                first.append(seconds_to_start(server))
                server.stop()
                later.append(seconds_to_start(server))
                if round_ == 0:
                    time.sleep(3)
                    print(f"idle: {memory(server)}")
                    use(server)
                    print(f"after use: {memory(server)}")
            finally:
                server.stop()
    print(f"first start: {statistics.median(first):.2f} s")
    print(f"later starts: {statistics.median(later):.2f} s")


if __name__ == "__main__":
    main()
