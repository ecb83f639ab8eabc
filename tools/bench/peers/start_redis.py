"""`start_redis.py REDIS FOLDER` becomes a redis-server on a free loopback port, in FOLDER, that saves nothing."""

import sys

from launch import become

redis, folder = sys.argv[1:]
OPTIONS = ["--bind", "127.0.0.1", "--dir", folder, "--save", "", "--appendonly", "no", "--logfile", "redis.log"]
become(lambda port: [redis, "--port", str(port), *OPTIONS])
