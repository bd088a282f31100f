"""Print the first of COUNT consecutive free loopback ports: free_ports.py COUNT."""

import contextlib
import random
import socket
import sys


def are_free(ports: range) -> bool:
    with contextlib.ExitStack() as probes:
        try:
            for port in ports:
                probes.enter_context(socket.socket()).bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def main() -> None:
    count = int(sys.argv[1])
    # Below the ports that the system hands out itself, so that none is taken before it is used.
    for first in random.sample(range(20000, 30000), 100):
        if are_free(range(first, first + count)):
            print(first)
            return
    sys.exit("found no free ports between 20000 and 30000")


if __name__ == "__main__":
    main()
