#include <gyre/net/serve.hpp>

#include <gyre/base/log.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/flow/with_scope.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/loop/this_loop.hpp>
#include <gyre/sync/semaphore.hpp>
#include "base/checks.hpp"
#include "net/folded_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

constexpr nanoseconds shortest_pause = 5ms;
constexpr nanoseconds longest_pause = 200ms;
constexpr nanoseconds time_between_warnings = 10s;

bool is_shortage(std::error_code code) {
  return code == std::errc::too_many_files_open || code == std::errc::too_many_files_open_in_system ||
         code == std::errc::no_buffer_space || code == std::errc::not_enough_memory;
}

/// What the handlers of one `serve` report to.
struct serve_report {
  void note_failure(std::string_view subject, const std::exception_ptr& failure) noexcept {
    try {
      failures.add(describe_failure(subject, site, failure));
    } catch (const std::bad_alloc&) {
      log_failure(subject, site, failure);
    }
  }

  std::source_location site;
  serve_stats& stats;
  folded_log failures{};
};

/// Runs the handler of one connection. It deals with the handler's failure itself, so that reaches no sibling.
class handler_strand final : public task_strand<void> {
 public:
  /// Takes `accepted` and `place`, and unless `give_back` is called, keeps them until the handler has ended.
  handler_strand(executor& worker, service::connection& accepted, permit& place, serve_report& report) noexcept
      : task_strand(worker, report.site), accepted_(std::move(accepted)), place_(std::move(place)), report_(report) {
    ++report_.stats.accepted;
    ++report_.stats.active;
  }
  ~handler_strand() override { hang_up(); }

  /// For a strand that its worker has refused.
  void give_back(service::connection& accepted, permit& place) noexcept {
    accepted = std::move(accepted_);
    place = std::move(place_);
    --report_.stats.accepted;
    --report_.stats.active;
  }

 private:
  [[nodiscard]] bool is_expendable() const noexcept override { return true; }
  [[nodiscard]] connection_id served_client() const noexcept override { return accepted_.client; }

  void open() override { set_body(accepted_.handle()); }

  void close(bool has_run) noexcept override {
    task_strand::close(has_run);
    if (const std::exception_ptr failure = take_error()) {
      if (is_clients_doing(failure, this)) {
        ++report_.stats.peer_errors;
      } else {
        report_.note_failure("handler of serve", failure);
        ++report_.stats.failures;
      }
    }
    hang_up();
  }

  void hang_up() noexcept {
    if (!place_) return;
    accepted_.handle = nullptr;
    --report_.stats.active;
    place_.release();
  }

  service::connection accepted_;
  permit place_;
  serve_report& report_;
};

class server {
 public:
  server(service& served, work_target& workers, const serve_options& options, std::source_location site)
      : served_(served),
        workers_(workers),
        places_(options.max_connections),
        report_{.site = site, .stats = options.stats != nullptr ? *options.stats : own_stats_} {}

  task<> run() {
    const auto accept = [this](scope& handlers) { return accept_until_shutdown(handlers); };
    co_await when_any(with_scope(accept), report_.failures.keep_time());
  }

 private:
  task<> accept_until_shutdown(scope& handlers) {
    hold_workers();
    try {
      co_await when_any(accept_forever(handlers), wait_for_shutdown(),
                        gate_wait(&workers_.shutdown_gate(), "the workers to shut down"));
    } catch (...) {
      stop_accepting();
      throw;
    }
    stop_accepting();
  }

  /// Idle workers would end a graceful shutdown at once, and refuse a connection that is being accepted just then.
  /// A task that is live on one of them keeps them all draining.
  void hold_workers() {
    try {
      executor& worker = running_worker();
      if (&worker != executor::current()) launch(worker, report_.site, listener_closed_.wait());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `hand_over` meets the same, and deals with it
    }
  }

  void stop_accepting() noexcept {
    served_.close();
    listener_closed_.set();
  }

  task<> accept_forever(scope& handlers) {
    while (true) {
      permit place = co_await places_.acquire();
      service::connection accepted = co_await accept_despite_shortage();
      for (nanoseconds pause = shortest_pause; !hand_over(handlers, accepted, place);
           pause = std::min(2 * pause, longest_pause)) {
        co_await sleep_for(pause);
      }
    }
  }

  /// False if the connection is still the caller's, because its worker has just shut down or cannot start.
  bool hand_over(scope& handlers, service::connection& accepted, permit& place) {
    auto& handler = *new handler_strand(running_worker(), accepted, place, report_);
    const auto release = [](spawned_strand* kept) { kept->release(); };
    handler.retain();
    const std::unique_ptr<spawned_strand, decltype(release)> kept(&handler);
    try {
      handlers.launch(handler);
      return true;
    } catch (const rejected_execution&) {  // NOLINT(bugprone-empty-catch): the next attempt passes over that worker
    } catch (const std::system_error&) {
      report_.note_failure("starting a worker for serve", std::current_exception());
    }
    handler.give_back(accepted, place);
    return false;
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
                    place_of(report_.site), failure.what()));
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
  semaphore places_;
  serve_stats own_stats_;
  serve_report report_;
  event listener_closed_;
  instant next_warning_{};
};

}  // namespace

task<> run_service(std::unique_ptr<service> served, work_target* workers, serve_options options,
                   std::source_location site) {
  check_not_zero("max_connections", options.max_connections);
  server serving(*served, workers != nullptr ? *workers : this_loop(), options, site);
  co_await serving.run();
}

}  // namespace gyre::detail
