test_files += [
  'file/file_position.cpp',
  'file/files.cpp',
  'file/replace_file.cpp',
]
