#include <gyre/task/async_generator.hpp>

namespace gyre::detail {

bool basic_generator_promise::resume_for(strand& consumer) {
  if (consumer.cancel_requested()) throw_cancelled();
  if (running_) throw_misuse("two calls of next() on one generator at once; await one before the other");
  if (was_cancelled) throw_misuse("this generator was cancelled while it ran, and cannot go on");
  if (handle.done()) return false;

  if (switched_to_) return resume_where_it_was(consumer);
  running_ = true;
  return consumer.call_as_wait(*this);
}

[[gnu::noinline]] bool basic_generator_promise::resume_where_it_was(strand& consumer) {
  const std::shared_ptr<executor> target = switched_to_.value().lock();
  if (!target) throw rejected_execution("the loop that this generator switched to no longer exists");
  running_ = true;
  if (target.get() == &consumer.loop()) return consumer.call_as_wait(*this);
  try {
    consumer.call_on(*target, *this);
  } catch (...) {
    running_ = false;
    throw;
  }
  return true;
}

void basic_generator_promise::note_switch() noexcept { switched_to_ = line->loop().weak_from_this(); }

}  // namespace gyre::detail
