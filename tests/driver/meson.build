test_files += [
  'driver/doorbell.cpp',
  'driver/operations.cpp',
]
