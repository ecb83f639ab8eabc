"""`start_nginx.py NGINX FOLDER` becomes an nginx of one process, on a free loopback port, with its files in FOLDER."""

import os
import socket
import sys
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
    listen 127.0.0.1:{port};
    return 200 "Hello, World!";
  }}
}}
"""

nginx, folder = sys.argv[1], Path(sys.argv[2])
listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
listener.setblocking(False)
listener.set_inheritable(True)
port = listener.getsockname()[1]
(folder / "nginx.conf").write_text(CONFIGURATION.format(port=port))
print(f"listening on 127.0.0.1:{port}", flush=True)
# nginx takes over the sockets that this variable lists, so the port is never free in between.
os.execve(nginx, [nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"], {"NGINX": f"{listener.fileno()};"})
