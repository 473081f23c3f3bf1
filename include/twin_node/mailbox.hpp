// Hands the newest value from one thread to one other. Neither ever waits.

#ifndef TWIN_NODE__MAILBOX_HPP_
#define TWIN_NODE__MAILBOX_HPP_

#include <array>
#include <atomic>

namespace twin_node
{

/// A triple buffer: each thread owns one slot, and trades it for the spare in one atomic exchange.
/// Only the writer assigns to a slot, so it is also the one that frees what the reader has left.
template<class Value>
class Mailbox
{
public:
  Mailbox() = default;
  explicit Mailbox(const Value & blank)
  : slots_{blank, blank, blank} {}

  /// The writer's slot, which holds some earlier value.
  Value & draft() noexcept {return slots_[writing_];}

  void post() noexcept
  {
    writing_ = spare_.exchange(writing_ | kUnread, std::memory_order_acq_rel) & ~kUnread;
  }

  /// True if there was a new value. The reader must then let go of the one before.
  bool fetch() noexcept
  {
    if (!(spare_.load(std::memory_order_relaxed) & kUnread)) {
      return false;
    }
    reading_ = spare_.exchange(reading_, std::memory_order_acq_rel) & ~kUnread;
    return true;
  }

  /// The reader's slot.
  Value & latest() noexcept {return slots_[reading_];}

private:
  static_assert(std::atomic<unsigned>::is_always_lock_free);
  static constexpr unsigned kUnread = 4;

  std::array<Value, 3> slots_{};
  unsigned writing_ = 0;
  unsigned reading_ = 1;
  std::atomic<unsigned> spare_{2};
};

}  // namespace twin_node

#endif  // TWIN_NODE__MAILBOX_HPP_
