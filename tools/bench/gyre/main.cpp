#include "../contestant.hpp"
#include "../io_workloads.hpp"
#include "workloads.hpp"

#include <array>

int main(int argc, char** argv) {
  using namespace bench::on_gyre;
  constexpr auto workloads = std::to_array<bench::workload>({
      {"hop", hop},
      {"hop-many", hop_many},
      {"yield", yield},
      {"spawn-join", spawn_join},
      {"execute", execute},
      {"timer-churn", timer_churn},
      {"schedule", schedule},
      {"submit", submit},
      {"submit-wait", submit_wait},
      {"channel", channel},
      {"channel-across", channel_across},
      {"mutex", mutex},
      {"when-all", when_all},
      {"scope", scope},
      {"offload", offload},
      {"tls-small", tls_small},
      {"tls-large", tls_large},
  });
  return bench::run_contestant(argc, argv, bench::with_io_workloads(workloads));
}
