#pragma once

#include <gyre/detail/future/future_state.hpp>
#include <gyre/future/future.hpp>

#include <stop_token>
#include <utility>

namespace gyre {

/// Cancels a future when a stop is requested, for as long as this object lives.
///
///     auto work = loop.spawn(crawl());
///     const gyre::cancel_on_stop link(token, work);
///     work.get();
class [[nodiscard]] cancel_on_stop {
 public:
  /// If the stop has been requested already, this cancels at once. The future may be moved or destroyed afterwards.
  template <class Future>
  cancel_on_stop(std::stop_token token, const Future& work) : callback_(std::move(token), work.state()) {}

 private:
  class canceller {
   public:
    explicit canceller(detail::future_state& state) noexcept : state_(state) { state_.retain(); }
    canceller(canceller&&) = delete;
    ~canceller() { state_.release(); }

    void operator()() const noexcept { state_.cancel(); }

   private:
    detail::future_state& state_;
  };

  std::stop_callback<canceller> callback_;
};

}  // namespace gyre
