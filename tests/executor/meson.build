test_files += [
  'executor/inbox.cpp',
]
