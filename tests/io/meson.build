test_files += [
  'io/serve.cpp',
  'io/tcp.cpp',
  'io/streams.cpp',
]
