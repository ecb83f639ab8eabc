test_files += [
  'net/connecting.cpp',
  'net/serve.cpp',
  'net/serve_failures.cpp',
  'net/socket_edges.cpp',
  'net/sockets.cpp',
  'net/tcp.cpp',
  'net/udp.cpp',
  'net/unix.cpp',
]
