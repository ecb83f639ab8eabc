#include "response.hpp"

#include <fmt/chrono.h>
#include <fmt/compile.h>

#include <ctime>

namespace http {
namespace {

std::string_view phrase(int status) {
  switch (status) {
    case 200: return "OK";
    case 400: return "Bad Request";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 408: return "Request Timeout";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 417: return "Expectation Failed";
    case 431: return "Request Header Fields Too Large";
    case 501: return "Not Implemented";
    case 505: return "HTTP Version Not Supported";
    default: return "Internal Server Error";
  }
}

/// Each loop formats it once a second.
std::string_view date() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    text = fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(now));
    formatted_at = now;
  }
  return text;
}

}  // namespace

response refusal(int status, std::string_view allow) {
  return {.status = status, .body = fmt::format("{}\n", phrase(status)), .allow = allow};
}

std::string_view head_of(const response& reply, std::string_view connection) {
  static thread_local fmt::memory_buffer head;
  head.clear();
  const fmt::appender out(head);
  fmt::format_to(out, FMT_COMPILE("HTTP/1.1 {} {}\r\nDate: {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"),
                 reply.status, phrase(reply.status), date(), reply.content_type, reply.body.size() + reply.file_size);
  if (!reply.allow.empty()) fmt::format_to(out, "Allow: {}\r\n", reply.allow);
  if (!connection.empty()) fmt::format_to(out, "Connection: {}\r\n", connection);
  head.append(std::string_view("\r\n"));
  return {head.data(), head.size()};
}

}  // namespace http
