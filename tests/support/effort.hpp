#pragma once

#include <cstddef>

namespace tokenmill::test {

/// How many rounds a property test gets. Under the sanitizers, where a round takes ten times as
/// long, it gets the first few of those that the plain build runs.
constexpr size_t rounds(size_t plain) {
#ifdef TOKENMILL_SANITIZED
  return (plain + 9) / 10;
#else
  return plain;
#endif
}

}  // namespace tokenmill::test
