test_files += [
  'stream/streams.cpp',
]
