// Asio's contestant: `bench-asio WORKLOAD COUNT [SIZE]` or `bench-asio echo-server`.

#include <string_view>

#include "../contestant.hpp"
#include "../io_workloads.hpp"
#include "../task_workloads.hpp"
#include "echo.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "echo-server") return bench::serve_echo();

  const auto workloads = bench::with_task_workloads({
      {"tls-small", bench::tls_small},
      {"tls-large", bench::tls_large},
  });
  return bench::run_contestant(argc, argv, bench::with_io_workloads(workloads));
}
