#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace tokenmill {

/// A failure whose text is for the user: what went wrong, where, and what to do.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A mistake that shows in the command line or config file alone.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A file could not be read or written. That says nothing about its content, so it is never a
/// reason to replace the file or to skip a record.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A file was read, and its content is wrong. Only this error may condemn a file.
class Corruption : public Error {
 public:
  using Error::Error;
};

/// Something needs more than its share of memory. The job, which knows how shares follow from the
/// limit, catches this and names the limit that would do.
class MemoryShortage : public Error {
 public:
  MemoryShortage(const std::string& subject, uint64_t needed, uint64_t text_bytes = 0)
      : Error("{}", subject), needed_(needed), text_bytes_(text_bytes) {}

  /// The share that would have been enough.
  [[nodiscard]] uint64_t needed() const { return needed_; }
  /// The size of the text, if `needed` does not yet include what encoding it takes.
  [[nodiscard]] uint64_t text_bytes() const { return text_bytes_; }

 private:
  uint64_t needed_;
  uint64_t text_bytes_;
};

}  // namespace tokenmill
