test_files += [
  'driver/doorbell.cpp',
]
