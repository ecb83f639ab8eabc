// What the tests of TLS share.
#pragma once

#include <gyre/tls.hpp>

#include "io/io_support.hpp"
#include "support/child_process.hpp"
#include "tls/authority.hpp"

#include <fmt/core.h>

namespace testing {

struct two_ends {
  gyre::tls_stream client;
  gyre::tls_stream server;
};

/// Options that fit together, until a test changes them.
struct setting {
  authority root;
  gyre::tls_client_options client{.trust = root.certificate()};
  gyre::tls_server_options server{.identities = {root.issue()}};
  std::string name = "localhost";
  scratch_directory folder;

  template <class Stream>
  gyre::task<two_ends> connect(Stream near, Stream far) const {
    auto both =
        co_await gyre::when_all(gyre::tls_stream::connect(std::move(near), name, gyre::tls_client_context(client)),
                                gyre::tls_stream::accept(std::move(far), gyre::tls_server_context(server)));
    two_ends ends{std::move(std::get<0>(both)), std::move(std::get<1>(both))};
    co_return ends;
  }

  [[nodiscard]] gyre::task<two_ends> connect(std::size_t capacity = 65'536) const {
    auto [near, far] = gyre::memory_stream::pair(capacity);
    return connect(std::move(near), std::move(far));
  }

  /// How the client's and the server's handshakes fail.
  [[nodiscard]] std::tuple<thrown, thrown> refusals() const {
    auto [near, far] = gyre::memory_stream::pair();
    return gyre::run(
        gyre::when_all(thrown_by(gyre::tls_stream::connect(std::move(near), name, gyre::tls_client_context(client))),
                       thrown_by(gyre::tls_stream::accept(std::move(far), gyre::tls_server_context(server)))));
  }

  /// The command of one of OpenSSL's programs, which trusts `root` and shows `identity`.
  [[nodiscard]] std::string openssl(const char* program, const gyre::tls_identity& identity) const {
    return fmt::format(
        "openssl {} -CAfile {} -cert {} -key {}", program, folder.write("root.pem", root.certificate().text()),
        folder.write("certificate.pem", identity.certificate.text()), folder.write("key.pem", identity.key.text()));
  }
};

/// `openssl s_server`, which sends each line of one connection back reversed.
struct reversing_server {
  reversing_server(const setting& given, const gyre::tls_identity& identity, const char* options)
      : process({"sh", "-c",
                 fmt::format("exec {} -accept 127.0.0.1:0 -naccept 1 -rev {}", given.openssl("s_server", identity),
                             options)}) {
    std::string line = process.read_line();
    while (!line.empty() && !line.starts_with("ACCEPT ")) line = process.read_line();
    address = line.substr(line.find(' ') + 1);
  }

  child_process process;
  std::string address;
};

inline gyre::task<child_process::ending> run_shell(std::string command) {
  const auto run = [&] { return child_process({"sh", "-c", command}).finish(); };
  co_return co_await gyre::offload(run);
}

}  // namespace testing
