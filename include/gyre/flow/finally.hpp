#pragma once

#include <gyre/base/log.hpp>
#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/flow/shield.hpp>
#include <gyre/task/task.hpp>

#include <exception>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre {
namespace detail {

template <class CleanUp>
auto stored_clean_up(CleanUp&& given) {
  if constexpr (awaitable<CleanUp>) {
    return as_task(std::forward<CleanUp>(given));
  } else {
    return std::forward<CleanUp>(given);
  }
}

template <class T, class CleanUp>
task<T> run_then_clean_up(task<T> body, CleanUp clean_up, std::source_location site) {
  std::optional<non_void<T>> value;  // NOLINT(misc-const-correctness): it stays empty only for void
  std::exception_ptr failure;
  try {
    if constexpr (std::is_void_v<T>) {
      co_await body;
    } else {
      value.emplace(co_await body);
    }
  } catch (...) {
    failure = std::current_exception();
  }

  try {
    if constexpr (awaitable<CleanUp>) {
      co_await shield(std::move(clean_up));
    } else if constexpr (awaitable<std::invoke_result_t<CleanUp&>>) {
      co_await shield(clean_up());
    } else {
      clean_up();
    }
  } catch (...) {
    if (!failure) throw;
    if (!is_clients_doing(std::current_exception(), running_strand())) {
      log_failure("clean-up given to finally", site, std::current_exception());
    }
  }

  if (failure) std::rethrow_exception(failure);
  if constexpr (!std::is_void_v<T>) co_return std::move(value.value());
}

}  // namespace detail

/// Awaits `body`, and then `clean_up` behind a `shield`, however the body ended. Gives what the body gave.
///
/// `clean_up` is an awaitable, or a callable that may return one. Its failure is thrown if the body succeeded, and
/// logged otherwise.
/// Cancellation: reaches the body only.
template <detail::awaitable A, class CleanUp>
task<detail::awaited<A>> finally(A&& body, CleanUp&& clean_up, detail::call_site site = {}) {
  detail::refuse_if_fragile<CleanUp>();
  auto frame = detail::run_then_clean_up(detail::as_task(std::forward<A>(body)),
                                         detail::stored_clean_up(std::forward<CleanUp>(clean_up)), site.value)
                   .take_frame();
  frame->has_clean_up = true;
  return task<detail::awaited<A>>(std::move(frame));
}

}  // namespace gyre
