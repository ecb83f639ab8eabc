"""Makes a server that is not ours take a free loopback port and announce it, as the samples do."""

import os
import socket
import time
from typing import Callable


def become(command_for_port: Callable[[int], list]) -> None:
    # Bound but not listening, it keeps the port for the server, which also sets SO_REUSEADDR.
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    port = reserved.getsockname()[1]
    command = command_for_port(port)

    # The parent becomes the server, because its CPU time is what is measured. The child says when it is ready.
    parent = os.getpid()
    if os.fork() != 0:
        os.execv(command[0], command)
    while os.getppid() == parent:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                print(f"listening on 127.0.0.1:{port}")
                break
        time.sleep(0.01)
