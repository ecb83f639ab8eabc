#include <gyre/tls/pem.hpp>

#include <gyre/base/errors.hpp>
#include "os/sys.hpp"
#include "os/unique_fd.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace gyre {

pem pem::from_file(const path_text& path) {
  constexpr std::size_t max_size = std::size_t{16} << 20;
  const std::string origin = path.quoted();
  const detail::unique_fd source = detail::new_descriptor(sys::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (const int failure = errno; source.get() < 0) detail::throw_errno(failure, "open " + origin);

  std::string text;
  std::array<char, 4096> piece{};
  while (const ssize_t size = sys::read(source.get(), piece.data(), piece.size())) {
    if (const int failure = errno; size < 0 && failure != EINTR) detail::throw_errno(failure, "read " + origin);
    if (size > 0) text.append(piece.data(), static_cast<std::size_t>(size));
    if (text.size() > max_size) detail::throw_errno(EFBIG, "read " + origin, "a PEM file may have at most 16 MiB");
  }
  return {std::move(text), origin};
}

}  // namespace gyre
