#include <gyre/core/async_generator.hpp>

namespace gyre::detail {

bool basic_generator_promise::resume_for(strand& consumer) {
  if (consumer.cancel_requested()) throw_cancelled();
  if (running_) throw_misuse("two calls of next() on one generator at once; await one before the other");
  if (was_cancelled) throw_misuse("this generator was cancelled while it ran, and cannot go on");
  if (handle.done()) return false;

  const std::shared_ptr<executor> target = switched_to_ ? switched_to_->lock() : nullptr;
  if (switched_to_ && !target) throw rejected_execution("the loop that this generator switched to no longer exists");
  running_ = true;
  if (!target || target.get() == &consumer.loop()) {
    consumer.call_as_wait(*this);
    return true;
  }
  try {
    consumer.call_on(*target, *this);
  } catch (...) {
    running_ = false;
    throw;
  }
  return true;
}

void basic_generator_promise::note_loop() noexcept {
  if (home != nullptr) switched_to_ = line->loop().weak_from_this();
}

}  // namespace gyre::detail
