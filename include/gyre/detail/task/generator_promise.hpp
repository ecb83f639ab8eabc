#pragma once

#include <gyre/detail/task/foreign.hpp>
#include <gyre/detail/task/frame.hpp>

#include <memory>
#include <optional>

namespace gyre::detail {

class basic_generator_promise : public basic_promise {
 public:
  void return_void() const noexcept {}

  /// Goes on with the body on `consumer`'s strand. Says whether the consumer has to suspend.
  bool resume_for(strand& consumer);

 protected:
  /// Notes the loop that the body has switched to, if it has, before it hands a value over.
  void note_loop() noexcept {
    if (home != nullptr) note_switch();
  }
  void note_stopped() noexcept { running_ = false; }

 private:
  bool resume_where_it_was(strand& consumer);
  void note_switch() noexcept;

  std::optional<std::weak_ptr<executor>> switched_to_;
  bool running_ = false;
};

}  // namespace gyre::detail
