#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "jinja/value.hpp"

namespace tokenmill::jinja {

/// The memory of one render. Nothing is freed before `restart`.
class Arena {
 public:
  /// What it keeps between renders, and does not count.
  static constexpr size_t kFirstBlock = size_t{256} << 10U;

  Arena();

  /// Ends the life of all values. From now on it may take `max_bytes`, up to 2 GiB.
  void restart(uint64_t max_bytes);

  /// Counts memory that is taken elsewhere. Throws MemoryLimitError.
  void charge(uint64_t bytes);
  [[nodiscard]] uint64_t charged() const { return charged_; }

  /// Not initialized. Throws MemoryLimitError.
  template <class T>
  std::span<T> allocate(size_t count) {
    const size_t bytes = count > UINT32_MAX ? SIZE_MAX / 2 : (count * sizeof(T) + 7) & ~size_t{7};
    if (bytes > left_) add_block(bytes);
    void* const start = next_;
    next_ += bytes;
    left_ -= bytes;
    return {static_cast<T*>(start), count};
  }

  template <class T>
  T* make(const T& value) {
    return std::construct_at(allocate<T>(1).data(), value);
  }

  /// A copy of `text` with one origin.
  Value keep(std::string_view text, Origin origin = kFromTemplate);
  /// The concatenation of `strings`. An empty one keeps its place.
  Value join(std::span<const Value> strings);

 private:
  void add_block(size_t bytes);

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  size_t left_ = 0;
  uint64_t charged_ = 0;
  uint64_t max_bytes_ = 0;
};

/// A list that grows inside an arena.
template <class T>
class Growing {
 public:
  void add(Arena& arena, T item) {
    if (size_ == room_.size()) {
      const std::span<T> larger = arena.allocate<T>(2 * size_ + 4);
      std::uninitialized_copy(room_.begin(), room_.end(), larger.begin());
      room_ = larger;
    }
    room_[size_++] = item;
  }

  [[nodiscard]] std::span<T> all() const { return room_.first(size_); }

 private:
  std::span<T> room_;
  size_t size_ = 0;
};

/// The output of a render. Strings are also built here, on top of the output, and then moved to the
/// arena with `take`. So a string that goes straight to the output is copied only once.
class TextStack {
 public:
  static constexpr size_t kFirstSize = size_t{256} << 10U;
  static constexpr size_t kFirstRuns = 4096;
  using Mark = size_t;

  explicit TextStack(Arena& arena) : arena_(arena) {}

  void restart();

  void append(std::string_view text, Origin origin) {
    if (text.empty() && origin == kFromTemplate) return;
    if (Run& last = runs_.back(); last.origin != origin) {
      if (last.begin == size_ && last.origin == kFromTemplate) {
        last.origin = origin;
      } else {
        add_run(origin);
      }
    }
    if (text.size() > capacity_ - size_) grow(text.size());
    if (!text.empty()) std::memcpy(bytes_.get() + size_, text.data(), text.size());
    size_ += text.size();
  }

  void append(Value string) {
    if (string.has_runs) return append(string, 0, string.size);
    append(string.text(), string.origin);
  }

  /// The bytes of `string` from `begin` to `end`.
  void append(Value string, size_t begin, size_t end);

  /// Starts a string.
  Mark mark() {
    add_run(kFromTemplate);
    return runs_.size() - 1;
  }

  /// Removes all that was appended since `mark`, and returns it as a string.
  Value take(Mark mark);

  void set_generated(Mark mark);

  /// All the text, with no two neighbouring runs of the same origin.
  TracedText finish();

 private:
  void add_run(Origin origin) {
    if (runs_.size() == runs_.capacity()) grow_runs();
    runs_.push_back({static_cast<uint32_t>(size_), origin});
  }
  void grow(size_t more);
  void grow_runs();

  Arena& arena_;
  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  std::vector<Run> runs_;
};

/// The origin of a string's byte, or of its end. Any other value has only one.
Origin origin_at(Value value, size_t at = 0);

}  // namespace tokenmill::jinja
