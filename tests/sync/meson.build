test_files += [
  'sync/channel.cpp',
  'sync/locks.cpp',
  'sync/stored_waits.cpp',
  'sync/throwing_move.cpp',
]
