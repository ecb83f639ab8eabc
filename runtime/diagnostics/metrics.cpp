#include <gyre/diagnostics/metrics.hpp>

#include "diagnostics/escaping.hpp"
#include "loop/engine.hpp"
#include "loop/registry.hpp"

#include <fmt/format.h>

#include <array>
#include <iterator>
#include <variant>
#include <vector>

namespace gyre {
namespace {

struct metric {
  std::string_view name;  ///< By Prometheus's convention, that of a counter ends in `_total`.
  const char* help;
  std::variant<std::uint64_t loop_stats::*, std::chrono::nanoseconds loop_stats::*> field;
};

constexpr auto metrics = std::to_array<metric>({
    {"tasks_run_total", "Callables run and coroutines resumed.", &loop_stats::tasks_run},
    {"tasks_live", "Tasks that are on the loop.", &loop_stats::tasks_live},
    {"tasks_pending", "Work that is queued.", &loop_stats::tasks_pending},
    {"timers", "Timers that are armed.", &loop_stats::timers},
    {"operations_in_flight", "I/O that has not completed.", &loop_stats::operations_in_flight},
    {"rings_sent_total", "Times that the loop was woken for work.", &loop_stats::rings_sent},
    {"rings_skipped_total", "Work from other threads that needed no wake-up.", &loop_stats::rings_skipped},
    {"sleeps_total", "Times that the loop went to sleep.", &loop_stats::sleeps},
    {"stalls_total", "Times that one task held the loop past its threshold.", &loop_stats::stalls},
    {"refusals_total", "Work that was refused.", &loop_stats::refusals},
    {"busy_seconds_total", "Time spent on tasks, timers and I/O.", &loop_stats::time_busy},
    {"spinning_seconds_total", "Time spent spinning for work.", &loop_stats::time_spinning},
    {"idle_seconds_total", "Time spent asleep.", &loop_stats::time_idle},
});

std::string as_sample(std::uint64_t count) { return fmt::to_string(count); }
std::string as_sample(std::chrono::duration<double> time) { return fmt::format("{:.9f}", time.count()); }

}  // namespace

std::string prometheus_text() {
  std::vector<std::pair<std::string, loop_stats>> loops;
  for (const auto& each : detail::loop_registry::instance().running()) {
    std::string labels = "loop=" + detail::as_label_value(each.loop->options().name);
    if (each.namesakes != 0) labels += fmt::format(",namesake=\"{}\"", each.namesakes);
    loops.emplace_back(std::move(labels), each.loop->stats());
  }

  std::string text;
  for (const metric& each : metrics) {
    fmt::format_to(std::back_inserter(text), "# HELP gyre_{0} {1}\n# TYPE gyre_{0} {2}\n", each.name, each.help,
                   each.name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& loop : loops) {
      const auto sample = std::visit([&](auto field) { return as_sample(loop.second.*field); }, each.field);
      fmt::format_to(std::back_inserter(text), "gyre_{}{{{}}} {}\n", each.name, loop.first, sample);
    }
  }
  return text;
}

}  // namespace gyre
