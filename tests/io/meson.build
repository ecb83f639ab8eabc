test_files += [
  'io/serve.cpp',
  'io/tcp.cpp',
  'io/files.cpp',
  'io/sockets.cpp',
  'io/streams.cpp',
]
