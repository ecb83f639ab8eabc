test_files += [
]
