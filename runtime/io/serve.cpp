#include <gyre/io/serve.hpp>

#include <gyre/core/log.hpp>
#include <gyre/flow/scope.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/loop/this_loop.hpp>
#include <gyre/sync/semaphore.hpp>
#include "core/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

constexpr nanoseconds shortest_pause = 5ms;
constexpr nanoseconds longest_pause = 200ms;
constexpr nanoseconds time_between_warnings = 10s;

bool is_peers_doing(const std::exception_ptr& failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const std::system_error& error) {
    const std::error_code code = error.code();
    return code == std::errc::connection_reset || code == std::errc::broken_pipe || code == std::errc::timed_out ||
           code == std::errc::connection_aborted || code == std::errc::not_connected;
  } catch (...) {
    return false;
  }
}

bool is_shortage(std::error_code code) {
  return code == std::errc::too_many_files_open || code == std::errc::too_many_files_open_in_system ||
         code == std::errc::no_buffer_space || code == std::errc::not_enough_memory;
}

/// Runs the handler of one connection. It deals with the handler's failure itself, so that reaches no sibling.
class handler_strand final : public task_strand<void> {
 public:
  handler_strand(executor& worker, std::source_location site, service::connection accepted, permit place,
                 serve_stats& stats) noexcept
      : task_strand(worker, site), accepted_(std::move(accepted)), place_(std::move(place)), stats_(stats) {
    ++stats_.accepted;
    ++stats_.active;
  }
  ~handler_strand() override { hang_up(); }

 private:
  [[nodiscard]] bool is_expendable() const noexcept override { return true; }

  void open() override { set_body(accepted_()); }

  void close(bool has_run) noexcept override {
    task_strand::close(has_run);
    if (const std::exception_ptr failure = take_error()) {
      if (is_peers_doing(failure)) {
        ++stats_.peer_errors;
      } else {
        log_failure("handler of serve", site(), failure);
        ++stats_.failures;
      }
    }
    hang_up();
  }

  void hang_up() noexcept {
    if (!place_) return;
    accepted_ = nullptr;
    --stats_.active;
    place_.release();
  }

  service::connection accepted_;
  permit place_;
  serve_stats& stats_;
};

class server {
 public:
  server(service& served, work_target& workers, const serve_options& options, std::source_location site)
      : served_(served),
        workers_(workers),
        site_(site),
        places_(options.max_connections),
        stats_(options.stats != nullptr ? *options.stats : own_stats_) {}

  task<> accept_until_shutdown(scope& handlers) {
    try {
      co_await when_any(accept_forever(handlers), wait_for_shutdown(),
                        gate_wait(&workers_.shutdown_gate(), "the workers to shut down"));
    } catch (...) {
      served_.close();
      throw;
    }
    served_.close();
  }

 private:
  task<> accept_forever(scope& handlers) {
    while (true) {
      permit held = co_await places_.acquire();
      service::connection accepted = co_await accept_despite_shortage();
      try {
        handlers.launch(*new handler_strand(running_worker(), site_, std::move(accepted), std::move(held), stats_));
      } catch (const rejected_execution&) {  // NOLINT(bugprone-empty-catch): as if it had been left in the backlog
      } catch (const std::system_error&) {
        ++stats_.failures;
        log_failure("starting a worker for serve", site_, std::current_exception());
      }
    }
  }

  // With a full table, `accept` fails even when nobody is connecting, so trying again at once would spin.
  task<service::connection> accept_despite_shortage() {
    for (nanoseconds pause = shortest_pause;; pause = std::min(2 * pause, longest_pause)) {
      try {
        co_return co_await served_.accept();
      } catch (const std::system_error& failure) {
        if (!is_shortage(failure.code())) throw;
        warn_of_shortage(failure);
      }
      co_await sleep_for(pause);
    }
  }

  void warn_of_shortage(const std::system_error& failure) {
    if (loop_clock::now() < next_warning_) return;
    next_warning_ = loop_clock::now() + time_between_warnings;
    log(fmt::format("serve at {} is pausing: {}; raise the limit (ulimit -n), or lower max_connections",
                    place_of(site_), failure.what()));
  }

  /// Passes over members of a group that have been shut down on their own.
  executor& running_worker() {
    executor* next = &workers_.next_executor();
    while (next->state() >= loop_state::shutdown && workers_.state() < loop_state::shutdown) {
      next = &workers_.next_executor();
    }
    return *next;
  }

  service& served_;
  work_target& workers_;
  std::source_location site_;
  semaphore places_;
  serve_stats own_stats_;
  serve_stats& stats_;
  instant next_warning_{};
};

}  // namespace

task<> run_service(std::unique_ptr<service> served, work_target* workers, serve_options options,
                   std::source_location site) {
  check_not_zero("max_connections", options.max_connections);
  server serving(*served, workers != nullptr ? *workers : this_loop(), options, site);
  co_await with_scope([&serving](scope& handlers) { return serving.accept_until_shutdown(handlers); });
}

}  // namespace gyre::detail
