#pragma once

#include <gyre/detail/task/wait_queue.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace gyre::detail {

class memory_pipe;

class basic_memory_wait : public queued_wait {
 public:
  enum class request : std::uint8_t { read, write_some, write_all, shutdown };

  basic_memory_wait(std::shared_ptr<memory_pipe> pipe, request what, mutable_bytes into,
                    held<const_bytes>&& from) noexcept
      : pipe_(std::move(pipe)), into_(into), from_(from.view()), keeper_(from.take_keeper()), request_(what) {}

  bool start(waiter who);
  [[nodiscard]] std::string describe() const final;
  [[nodiscard]] std::error_code error() const noexcept { return {failure_, std::system_category()}; }

 protected:
  basic_memory_wait(basic_memory_wait&&) = default;
  ~basic_memory_wait() = default;

  [[nodiscard]] std::size_t checked_count() const;

 private:
  friend class memory_pipe;

  void on_withdrawn() noexcept final;
  [[nodiscard]] connection_id connection() const noexcept;

  std::shared_ptr<memory_pipe> pipe_;
  mutable_bytes into_;
  const_bytes from_;
  keeper keeper_;
  std::size_t count_ = 0;
  int failure_ = 0;
  request request_;
};

template <class T>
class [[nodiscard]] memory_wait final : public basic_memory_wait {
 public:
  using basic_memory_wait::basic_memory_wait;
  T take() const { return static_cast<T>(checked_count()); }  // NOLINT(modernize-use-nodiscard): `T` may be void
};

}  // namespace gyre::detail
