#include "routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

namespace http {
namespace {

constexpr std::string_view files_prefix = "/files/";

/// A target may have a query, and a scheme and a host in front.
std::string_view path_of(std::string_view target) {
  target = target.substr(0, target.find('?'));
  const std::size_t scheme_end = target.starts_with('/') ? std::string_view::npos : target.find("://");
  if (scheme_end == std::string_view::npos) return target;
  const std::size_t start = target.find('/', scheme_end + 3);
  return start == std::string_view::npos ? "/" : target.substr(start);
}

/// Nothing for a broken escape, or for a zero byte.
std::optional<std::string> percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) return std::nullopt;
      at += 2;
    }
    if (byte == 0) return std::nullopt;
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::string_view content_type_of(std::string_view name) {
  constexpr auto known = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".css", "text/css"},
      {".html", "text/html"},
      {".jpg", "image/jpeg"},
      {".js", "text/javascript"},
      {".json", "application/json"},
      {".png", "image/png"},
      {".svg", "image/svg+xml"},
      {".txt", "text/plain"},
  });
  for (const auto& [ending, type] : known) {
    if (name.ends_with(ending)) return type;
  }
  return "application/octet-stream";
}

int status_for(const std::system_error& failure) {
  using enum std::errc;
  constexpr std::array no_file_to_serve{no_such_file_or_directory, not_a_directory,   is_a_directory,
                                        cross_device_link,         filename_too_long, too_many_symbolic_link_levels,
                                        no_such_device_or_address, invalid_seek};
  if (std::ranges::any_of(no_file_to_serve, [&](std::errc each) { return failure.code() == each; })) return 404;
  if (failure.code() == permission_denied) return 403;
  fmt::print(stderr, "gyre-http: {}\n", failure.what());
  return 500;
}

gyre::task<response> open_file(const std::string& root, std::string_view encoded_name) {
  std::optional<std::string> name = percent_decoded(encoded_name);
  if (!name) co_return refusal(400);
  if (name->empty() || name->ends_with('/')) *name += "index.html";
  try {
    gyre::file found = co_await gyre::file::open_beneath(root, *name);
    const gyre::file_status status = co_await found.status();
    if (!status.is_regular) co_return refusal(404);
    co_return response{.content_type = content_type_of(*name), .file = std::move(found), .file_size = status.size};
  } catch (const std::system_error& failure) {
    co_return refusal(status_for(failure));
  }
}

}  // namespace

gyre::task<response> respond(request& asked, const std::string& root) {
  const std::string_view path = path_of(asked.target);
  if (path == "/echo") {
    if (asked.method != HTTP_POST) co_return refusal(405, "POST");
    co_return response{.body = std::move(asked.body), .content_type = "application/octet-stream"};
  }

  const bool is_file = !root.empty() && path.starts_with(files_prefix);
  if (path != "/" && path != "/metrics" && !is_file) co_return refusal(404);
  if (asked.method != HTTP_GET && asked.method != HTTP_HEAD) co_return refusal(405, "GET, HEAD");
  if (is_file) co_return co_await open_file(root, path.substr(files_prefix.size()));
  if (path == "/") co_return response{.body = "Hello, World!"};
  co_return response{.body = gyre::prometheus_text(), .content_type = "text/plain; version=0.0.4"};
}

}  // namespace http
