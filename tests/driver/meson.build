test_files += [
  'driver/compare_files.cpp',
  'driver/compare_streams.cpp',
  'driver/doorbell.cpp',
  'driver/operations.cpp',
]
