#include "../contestant.hpp"
#include "../io_workloads.hpp"
#include "../task_workloads.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  const auto workloads = bench::with_task_workloads({
      {"tls-small", bench::on_gyre::tls_small},
      {"tls-large", bench::on_gyre::tls_large},
  });
  return bench::run_contestant(argc, argv, bench::with_io_workloads(workloads));
}
