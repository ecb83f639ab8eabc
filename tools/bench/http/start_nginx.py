"""`start_nginx.py NGINX FOLDER` becomes an nginx of one process, on a free loopback port, with its files in FOLDER."""

import os
import socket
import sys
import time
from pathlib import Path

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
  access_log off;
  server_tokens off;
  keepalive_requests 1000000000;
  client_body_temp_path temporary;
  fastcgi_temp_path temporary;
  proxy_temp_path temporary;
  scgi_temp_path temporary;
  uwsgi_temp_path temporary;
  server {{
    listen 127.0.0.1:{port} backlog=4096;
    return 200 "Hello, World!";
  }}
}}
"""

nginx, folder = sys.argv[1], Path(sys.argv[2])
# Bound but not listening, it keeps the port for nginx, which also sets SO_REUSEADDR.
reserved = socket.socket()
reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
reserved.bind(("127.0.0.1", 0))
port = reserved.getsockname()[1]
(folder / "nginx.conf").write_text(CONFIGURATION.format(port=port))

# The parent becomes nginx, because that is the process whose CPU time is measured. The child says when it is ready.
parent = os.getpid()
if os.fork() != 0:
    os.execv(nginx, [nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
while os.getppid() == parent:
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            print(f"listening on 127.0.0.1:{port}")
            break
    time.sleep(0.01)
