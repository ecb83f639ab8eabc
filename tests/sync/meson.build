test_files += [
  'sync/channel.cpp',
]
