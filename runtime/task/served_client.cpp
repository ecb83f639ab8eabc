#include <gyre/detail/task/served_client.hpp>

#include <gyre/detail/task/strand.hpp>

#include "base/peer_failure.hpp"

namespace gyre::detail {
namespace {

GYRE_THREAD_LOCAL silence_probe* active_probe = nullptr;

connection_id client_served_by(const strand* line) noexcept {
  while (line != nullptr && line->served_client() == connection_id::none) line = line->parent();
  return line != nullptr ? line->served_client() : connection_id::none;
}

}  // namespace

bool is_clients_doing(const std::exception_ptr& failure, const strand* line) noexcept {
  const connection_id client = client_served_by(line);
  if (client == connection_id::none) return false;
  try {
    std::rethrow_exception(failure);
  } catch (const peer_failure& blamed) {
    return blamed.connection == client;
  } catch (...) {
    return false;
  }
}

silence_probe::silence_probe(const strand& timing_out) noexcept
    : line_(timing_out), outer_(std::exchange(active_probe, this)) {}

silence_probe::~silence_probe() { active_probe = outer_; }

void silence_probe::note_cancelled_wait(connection_id connection) noexcept {
  if (active_probe == nullptr) return;
  if (client_served_by(&active_probe->line_) == connection) {
    active_probe->found_ = connection;
  } else {
    active_probe->found_other_ = true;
  }
}

}  // namespace gyre::detail
