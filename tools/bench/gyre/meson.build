executable(
  'bench-gyre',
  files('executor_workloads.cpp', 'flow_workloads.cpp', 'io_workloads.cpp', 'main.cpp', 'tls_workloads.cpp'),
  dependencies: gyre_dep,
)
