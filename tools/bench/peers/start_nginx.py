"""`start_nginx.py NGINX FOLDER` becomes an nginx of one process, on a free loopback port, with its files in FOLDER."""

import sys
from pathlib import Path

from launch import become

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


def command(port: int) -> list:
    (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port))
    return [nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]


become(command)
