#pragma once

namespace gyre::detail {

/// A place in one `list`. Moving a node gives an unlinked one, so only unlinked nodes may be moved.
class list_node {
 public:
  list_node() = default;
  list_node(list_node&& /*unlinked*/) noexcept {}
  list_node& operator=(list_node&&) = delete;
  ~list_node() = default;

  [[nodiscard]] bool linked() const noexcept { return next_ != nullptr; }

  void unlink() noexcept {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = nullptr;
  }

 private:
  template <class T>
  friend class list;

  list_node* previous_ = nullptr;
  list_node* next_ = nullptr;
};

/// A doubly linked list of objects that derive from `list_node`. It owns nothing and allocates nothing.
template <class T>
class list {
 public:
  class iterator {
   public:
    explicit iterator(list_node* node) noexcept : node_(node) {}
    T& operator*() const noexcept { return static_cast<T&>(*node_); }
    iterator& operator++() noexcept {
      node_ = node_->next_;
      return *this;
    }
    bool operator==(const iterator&) const = default;

   private:
    list_node* node_;
  };

  list() noexcept { clear(); }
  list(list&&) = delete;
  ~list() = default;

  [[nodiscard]] bool empty() const noexcept { return ends_.next_ == &ends_; }
  [[nodiscard]] T& front() const noexcept { return static_cast<T&>(*ends_.next_); }
  [[nodiscard]] T& back() const noexcept { return static_cast<T&>(*ends_.previous_); }
  [[nodiscard]] iterator begin() noexcept { return iterator(ends_.next_); }
  [[nodiscard]] iterator end() noexcept { return iterator(&ends_); }

  void push_back(T& item) noexcept {
    list_node& node = item;
    node.previous_ = ends_.previous_;
    node.next_ = &ends_;
    ends_.previous_->next_ = &node;
    ends_.previous_ = &node;
  }

  // It writes to this list's own ends by name. With `unlink`, g++ 12's points-to analysis can miss that they change,
  // and compile a loop of pops into one that pops the same node for ever.
  T& pop_front() noexcept {
    list_node& node = *ends_.next_;
    if (node.next_ == &ends_) {
      clear();
    } else {
      ends_.next_ = node.next_;
      node.next_->previous_ = &ends_;
    }
    node.next_ = nullptr;
    return static_cast<T&>(node);
  }

  /// Empties the list, and passes each item to `visit`, which must put it in a list, and leave the others alone.
  template <class Visitor>
  void drain(Visitor visit) noexcept {
    list_node* node = ends_.next_;
    clear();
    while (node != &ends_) {
      list_node* const following = node->next_;
      visit(static_cast<T&>(*node));
      node = following;
    }
  }

  /// Moves all of `other` to the end of this list.
  void splice(list& other) noexcept {
    if (other.empty()) return;
    other.ends_.next_->previous_ = ends_.previous_;
    other.ends_.previous_->next_ = &ends_;
    ends_.previous_->next_ = other.ends_.next_;
    ends_.previous_ = other.ends_.previous_;
    other.clear();
  }

 private:
  void clear() noexcept { ends_.previous_ = ends_.next_ = &ends_; }

  list_node ends_;
};

}  // namespace gyre::detail
