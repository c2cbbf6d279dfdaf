"""The server under abuse: its peak memory, and whether good reviews are still answered."""

import http.client
import json
import random
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

from common import REVIEW, Bench, Server, compact, table

GOOD = compact(REVIEW).encode()
START = b'{"request":{"uid":"u","kind":{"group":"example.com","version":"v1","kind":"W"},"operation":"CREATE","object":'
MINUTES = 10


def padded(megabytes: int) -> bytes:
    return START + b'{"padding":"' + b"x" * (megabytes << 20) + b'"}}}'


def post(connection: http.client.HTTPSConnection, body: bytes, path: str = "/validate") -> tuple[int, bytes]:
    connection.request("POST", path, body)
    response = connection.getresponse()
    if response.getheader("Retry-After"):
        raise SystemExit("the server sent Retry-After")
    return response.status, response.read()


def review(connection: http.client.HTTPSConnection) -> None:
    status, answer = post(connection, GOOD)
    if status != 200 or json.loads(answer)["response"] != {"uid": REVIEW["request"]["uid"], "allowed": True}:
        raise SystemExit(f"a good review got {status}: {answer!r}")


def overload(bench: Bench) -> None:
    swarm = START + b'{"status":[' + (b"[" + b'{"a":1},' * 24_000 + b"0],") * 6 + b"0]}}}"
    loads = {
        "One body of 200 MiB": (padded(200), 1, 1),
        "200 bodies of 15 MiB, 50 at once": (padded(15), 200, 50),
        "200 of the costliest body that is decoded, 50 at once": (swarm, 200, 50),
    }
    rows = []
    for name, (body, count, at_once) in loads.items():
        server = bench.serve()
        with ThreadPoolExecutor(at_once) as pool:
            answers = [pool.submit(post, bench.connect(server.port), body) for _ in range(count)]
            while not all(answer.done() for answer in answers):
                review(bench.connect(server.port))
                if server.probe("/healthz")[0] != 200:
                    raise SystemExit("the health check failed")
                time.sleep(0.05)
        admitted = sum(b'"allowed":true' in answer.result()[1] for answer in answers)
        shed = server.metric('statuslint_reviews_total{kind="other",outcome="shed"}')
        rows.append([name, f"{admitted} of {count}", f"{shed:.0f}", f"{server.memory():.0f} MiB"])
    table(["Load", "Admitted", "Of those, shed", "Peak memory"], rows)


def misbehave(bench: Bench, server: Server, chance: random.Random) -> None:
    connection, cut = bench.connect(server.port), chance.randrange(len(GOOD))
    match chance.choices(["junk", "cut", "flipped", "reset", "plain", "large", "audit"], [5, 5, 5, 5, 5, 1, 3])[0]:
        case "junk":
            post(connection, chance.randbytes(cut))
        case "cut":
            post(connection, GOOD[:cut])
        case "flipped":
            post(connection, GOOD[:cut] + chance.randbytes(1) + GOOD[cut + 1 :])
        case "reset":
            connection.request("POST", "/validate", GOOD[:cut], {"Content-Length": str(len(GOOD))})
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        case "plain":
            with socket.create_connection(("127.0.0.1", server.port)) as plain:
                plain.sendall(GOOD[:cut])
        case "large":
            post(connection, padded(chance.randrange(1, 20)))
        case "audit":
            post(connection, b'{"items":[' + GOOD + b"]}", "/audit")
    connection.close()


def run(bench: Bench) -> None:
    server, end = bench.serve(), time.monotonic() + MINUTES * 60

    def client(number: int) -> int:
        """Even numbers behave, and odd ones do not."""
        connection, chance, count = bench.connect(server.port), random.Random(number), 0
        while time.monotonic() < end:
            if number % 2 == 0:
                review(connection)
            else:
                misbehave(bench, server, chance)
                time.sleep(0.01)
            count += 1
        return count

    with ThreadPoolExecutor(6) as pool:
        counts, lowest = pool.map(client, range(6)), []
        for _ in range(MINUTES):
            samples = []
            for _ in range(60):
                time.sleep(1)
                samples.append(server.memory("VmRSS"))
            lowest.append(f"{min(samples):.0f}")
        totals = list(counts)
    print(
        f"{sum(totals[::2]):,} good reviews, all answered, among {sum(totals[1::2]):,} bad requests and dropped connections"
    )
    print(f"resting memory by minute, in MiB: {' '.join(lowest)}; peak {server.memory():.0f}")
