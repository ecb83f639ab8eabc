#include <gyre/net/resolve.hpp>

#include <gyre/base/log.hpp>
#include <gyre/base/result.hpp>
#include <gyre/future/promise.hpp>
#include <gyre/task/this_task.hpp>
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "io/call_detached.hpp"
#include "io/host_and_port.hpp"
#include "os/sys.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace gyre {
namespace {

using addresses = std::vector<endpoint>;

/// Of a DNS name, with its final dot.
constexpr std::size_t max_name_length = 254;

class getaddrinfo_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "gyre.resolver"; }
  [[nodiscard]] std::string message(int code) const override { return gai_strerror(code); }

  [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
    if (code == EAI_NONAME || code == EAI_NODATA) return std::errc::host_unreachable;
    if (code == EAI_AGAIN) return std::errc::resource_unavailable_try_again;
    return {code, *this};
  }
};

result<addresses> ask_resolver(const std::string& name, std::uint16_t port) {
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;  // Otherwise each address comes once for each kind of socket.
  addrinfo* first = nullptr;
  if (const int failure = sys::getaddrinfo(name.c_str(), std::to_string(port).c_str(), &wanted, &first)) {
    return failure == EAI_SYSTEM && errno != 0 ? std::error_code(errno, std::system_category())
                                               : std::error_code(failure, resolver_category());
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, &freeaddrinfo);
  addresses found;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    const endpoint address = endpoint::from_native(each->ai_addr, each->ai_addrlen);
    if (std::ranges::find(found, address) == found.end()) found.push_back(address);
  }
  return found;
}

// `getaddrinfo` cannot be interrupted and may take many seconds, so a timeout must be able to leave it behind.
task<addresses> look_up(std::string name, std::uint16_t port) {
  co_await yield();
  const promise<result<addresses>> answer;
  auto answered = answer.get_future();
  const auto wanted = std::make_shared<const std::string>(name);
  detail::call_detached(detail::blocking_work::lookups, [answer, port, if_wanted = std::weak_ptr(wanted)] {
    const auto host = if_wanted.lock();
    answer.set_value(host ? ask_resolver(*host, port) : result<addresses>(addresses()));
  });
  result<addresses> found = co_await answered;
  if (!found) detail::throw_system_error(found.error(), "resolve " + detail::in_quotes(name));
  co_return std::move(*found);
}

task<addresses> already_known(endpoint address) {
  co_await yield();
  co_return addresses(1, address);
}

/// Text of only digits and dots is an address even if it is a bad one: the resolver would read `010.1` as `8.0.0.1`.
bool is_name(std::string_view host) {
  return host.find(':') == std::string_view::npos && host.find_first_not_of("0123456789.") != std::string_view::npos;
}

task<addresses> resolve_name(std::string_view name, std::uint16_t port, std::string_view whole) {
  if (name.size() > max_name_length) detail::throw_bad_address(whole, "a host name has at most 253 bytes");
  const auto unfit = [](unsigned char each) { return each <= ' ' || each == '/' || each == '@' || each == 0x7f; };
  if (const auto* found = std::ranges::find_if(name, unfit); found != name.end()) {
    detail::throw_bad_address(whole, "a host name cannot hold " + detail::in_quotes({found, 1}));
  }
  return look_up(std::string(name), port);
}

}  // namespace

task<addresses> resolve(std::string_view host_and_port) {
  const auto [host, port] = detail::split_host_and_port(host_and_port);
  return is_name(host) ? resolve_name(host, port, host_and_port) : already_known(endpoint(host_and_port));
}

task<addresses> resolve(std::string_view host, std::uint16_t port) {
  const std::string_view name = detail::trimmed(host);
  return is_name(name) ? resolve_name(name, port, host) : already_known(endpoint(host, port));
}

const std::error_category& resolver_category() noexcept { return detail::immortal<getaddrinfo_category>(); }

}  // namespace gyre
