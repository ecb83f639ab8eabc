executable(
  'bench-gyre',
  files('crowd_workloads.cpp', 'executor_workloads.cpp', 'flow_workloads.cpp', 'submit_workloads.cpp'),
  files('sync_workloads.cpp', 'io_workloads.cpp', 'main.cpp', 'tls_workloads.cpp'),
  dependencies: gyre_dep,
)
