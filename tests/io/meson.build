test_files += [
  'io/streams.cpp',
]
