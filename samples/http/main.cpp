// gyre-http: an HTTP/1.1 server. One loop accepts, and hands each connection to a task on one of the workers.

#include "connection.hpp"
#include "server_main.hpp"

#include <fmt/format.h>
#include <gyre/gyre.hpp>
#ifdef WITH_TLS
#include <gyre/tls.hpp>
#endif

#include <filesystem>
#include <stdexcept>
#include <string>

namespace {

struct options {
  http::settings http;
  std::string certificate_file;
  std::string key_file;
};

template <gyre::stream Stream>
gyre::task<> converse(Stream peer, const http::settings& settings) {
  http::connection client(peer, settings);
  co_await client.run();
}

#ifdef WITH_TLS

gyre::task<> wait_until_grace_ends() {
  co_await gyre::wait_for_shutdown();
  co_await gyre::sleep_for(http::shutdown_grace);
}

gyre::task<> converse_securely(gyre::tcp_stream socket, const gyre::tls_server_context& context,
                               const http::settings& settings) {
  auto first = co_await gyre::when_any(gyre::tls_stream::accept(std::move(socket), context), wait_until_grace_ends());
  if (auto& peer = std::get<0>(first)) co_await converse(std::move(*peer), settings);
}

auto https_handler(const options& given) {
  if (given.certificate_file.empty()) throw std::invalid_argument("--tls-key needs --tls-cert");
  const std::string& key_file = given.key_file.empty() ? given.certificate_file : given.key_file;
  const gyre::tls_server_context context({
      .identities = {{gyre::pem::from_file(given.certificate_file), gyre::pem::from_file(key_file)}},
      .alpn = {"http/1.1", "http/1.0"},
      .handshake_timeout = given.http.timeout,
      .allow_truncation = true,  // A request says how long it is.
  });
  return [context, &given](gyre::tcp_stream peer) { return converse_securely(std::move(peer), context, given.http); };
}

#endif

gyre::task<> serve_http(gyre::tcp_listener listener, gyre::loop_group& workers, const options& given) {
  if (given.certificate_file.empty() && given.key_file.empty()) {
    return gyre::serve(std::move(listener), workers,
                       [&given](gyre::tcp_stream peer) { return converse(std::move(peer), given.http); });
  }
#ifdef WITH_TLS
  const auto handler = https_handler(given);
  return gyre::serve(std::move(listener), workers, handler);
#else
  throw std::runtime_error("this build has no TLS; install OpenSSL 3 and configure with -Dtls=enabled");
#endif
}

std::string existing_folder(std::string_view path) {
  if (std::filesystem::is_directory(path)) return std::string(path);
  throw std::invalid_argument(fmt::format("{:?} is not a folder", path));
}

}  // namespace

int main(int argc, char** argv) {
  using samples::parse_number;
  using text = std::string_view;
  options given;
  const samples::server_description description{
      "gyre-http",
      "Answers GET /, POST /echo, GET /metrics and GET /files/NAME.",
      "127.0.0.1:8080",
      {{"root", "DIR", "the folder to serve under /files/", [&](text dir) { given.http.root = existing_folder(dir); }},
       {"tls-cert", "FILE", "serve HTTPS with this PEM certificate chain",
        [&](text file) { given.certificate_file = file; }},
       {"tls-key", "FILE", "its private key, unless that is in the same file",
        [&](text file) { given.key_file = file; }},
       {"max-body", "BYTES", "the largest request body; 16 MiB by default",
        [&](text bytes) { given.http.max_body = parse_number(bytes, 0, std::size_t{1} << 30); }},
       {"timeout", "SECONDS", "how long a client may idle, or take over a request; 10 by default",
        [&](text seconds) { given.http.timeout = std::chrono::seconds(parse_number(seconds, 1, 86'400)); }}}};
  return samples::server_main(argc, argv, description, [&](gyre::tcp_listener listener, gyre::loop_group& workers) {
    return serve_http(std::move(listener), workers, given);
  });
}
