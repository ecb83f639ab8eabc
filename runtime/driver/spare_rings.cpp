#include "driver/spare_rings.hpp"

#include "os/thread_owned.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <list>
#include <tuple>

namespace gyre::detail {
namespace {

/// Between two loops, the program may fork, or close every descriptor and open others.
class spare_ring {
 public:
  spare_ring(std::unique_ptr<kernel_ring>& ring, const driver_settings& settings) noexcept
      : ring_(std::move(ring)), entries_(settings.ring_entries), hosted_(settings.hosted), mark_(present_mark()) {}
  spare_ring(spare_ring&&) = delete;
  ~spare_ring() {
    if (ring_ && present_mark() != mark_) std::ignore = ring_.release();  // The descriptor is not ours to close.
  }

  [[nodiscard]] bool suits(const driver_settings& settings) const noexcept {
    return entries_ == settings.ring_entries && hosted_ == settings.hosted;
  }

  /// Null if the ring is of no more use.
  std::unique_ptr<kernel_ring> take() noexcept {
    return present_mark() == mark_ && ring_->can_be_entered() ? std::move(ring_) : nullptr;
  }

 private:
  using mark = std::tuple<pid_t, dev_t, ino_t>;

  [[nodiscard]] mark present_mark() const noexcept {
    struct stat status{};
    fstat(ring_->fd(), &status);
    return {getpid(), status.st_dev, status.st_ino};
  }

  std::unique_ptr<kernel_ring> ring_;
  unsigned entries_;
  bool hosted_;
  mark mark_;
};

using spare_rings = std::list<spare_ring>;

}  // namespace

std::unique_ptr<kernel_ring> spare_or_new_ring(const driver_settings& settings) {
  std::unique_ptr<kernel_ring> found;
  if (auto* spares = thread_owned<spare_rings>()) {
    for (auto each = spares->begin(); each != spares->end() && !found;) {
      const bool fits = each->suits(settings);
      if (fits) found = each->take();
      each = fits ? spares->erase(each) : std::next(each);
    }
  }
  return found ? std::move(found) : std::make_unique<kernel_ring>(settings.ring_entries, settings.hosted);
}

void keep_as_spare(std::unique_ptr<kernel_ring> ring, const driver_settings& settings) noexcept {
  try {
    if (auto* spares = thread_owned<spare_rings>()) spares->emplace_front(ring, settings);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is closed instead
  }
}

}  // namespace gyre::detail
