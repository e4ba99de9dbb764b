#pragma once

#include <string>
#include <string_view>

#include "pipeline/context.hpp"
#include "storage/file.hpp"

namespace tokenmill::test {

/// A context of one rank, with no MPI, that keeps the messages.
struct TestContext : Console {
  void message(std::string_view text) override { messages.append(text) += '\n'; }
  void progress(std::string_view /*text*/) override {}
  [[nodiscard]] bool is_terminal() const override { return false; }

  std::string messages;
  World world;
  Context context{world, *this};
};

/// Where the committed datasets of format version 1 are.
inline fs::path frozen(std::string_view name) {
  return fs::path(TOKENMILL_TESTS) / "datasets/v1" / name;
}

}  // namespace tokenmill::test
