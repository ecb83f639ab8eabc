#pragma once

#include <gyre/detail/io/handle.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/stream/memory_stream.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/task/task.hpp>

#include <cstddef>
#include <string>
#include <utility>

namespace gyre::detail {

/// The stream beneath a `tls_stream`, with its type erased.
class tls_transport {
 public:
  tls_transport() = default;
  tls_transport(tls_transport&&) = delete;
  virtual ~tls_transport() = default;

  virtual task<std::size_t> read_some(mutable_bytes buffer) = 0;
  virtual task<std::size_t> write_some(const_bytes bytes) = 0;
  virtual task<> shutdown_write() = 0;
  virtual void close() noexcept = 0;

  /// Returns at once if the stream has no such call.
  virtual task<> readable() = 0;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual connection_id connection() const noexcept = 0;

  /// Whether it is one of Gyre's streams, which any loop can use and which refer to nothing of their owner's.
  [[nodiscard]] virtual bool stands_alone() const noexcept = 0;
};

template <class Stream>
class tls_transport_of final : public tls_transport {
 public:
  explicit tls_transport_of(Stream&& given) : stream_(std::move(given)) {}

  [[nodiscard]] Stream& get() noexcept { return stream_; }

 private:
  task<std::size_t> read_some(mutable_bytes buffer) override { return as_task(stream_.read_some(buffer)); }
  task<std::size_t> write_some(const_bytes bytes) override { return as_task(stream_.write_some(bytes)); }
  task<> shutdown_write() override { co_await stream_.shutdown_write(); }
  void close() noexcept override { stream_.close(); }

  task<> readable() override {
    if constexpr (requires { stream_.readable(); }) co_await stream_.readable();
    co_return;
  }

  [[nodiscard]] std::string name() const override { return name_of_stream(stream_); }
  [[nodiscard]] connection_id connection() const noexcept override { return connection_of(stream_); }
  [[nodiscard]] bool stands_alone() const noexcept override {
    return std::is_base_of_v<handle, Stream> || std::is_same_v<Stream, memory_stream>;
  }

  Stream stream_;
};

}  // namespace gyre::detail
