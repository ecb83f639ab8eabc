test_files += [
  'io/blocking_pools.cpp',
  'io/cut_off.cpp',
  'io/good_guest.cpp',
  'io/passing_refusals.cpp',
  'io/raw.cpp',
  'io/temporaries.cpp',
]
