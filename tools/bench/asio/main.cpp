// Asio's contestant: `bench-asio WORKLOAD COUNT` or `bench-asio echo-server`.

#include <array>
#include <string_view>

#include "../contestant.hpp"
#include "../io_workloads.hpp"
#include "echo.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "echo-server") return bench::serve_echo();

  constexpr auto workloads = std::to_array<bench::workload>({
      {"hop", bench::hop},
      {"hop-many", bench::hop_many},
      {"yield", bench::yield},
      {"spawn-join", bench::spawn_join},
      {"execute", bench::execute},
      {"timer-churn", bench::timer_churn},
      {"channel", bench::channel},
      {"channel-across", bench::channel_across},
      {"when-all", bench::when_all},
      {"scope", bench::scope},
      {"tls-small", bench::tls_small},
      {"tls-large", bench::tls_large},
  });
  return bench::run_contestant(argc, argv, bench::with_io_workloads(workloads));
}
