executable('bench-gyre', files('executor_workloads.cpp', 'flow_workloads.cpp', 'main.cpp'), dependencies: gyre_dep)
