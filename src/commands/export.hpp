#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cluster/world.hpp"
#include "core/numbers.hpp"
#include "dataset/selection.hpp"
#include "storage/file.hpp"

namespace tokenmill {

enum class ExportFormat : uint8_t { megatron, cerebras };
inline constexpr std::array<std::string_view, 2> kExportNames{"megatron", "cerebras"};

struct ExportOptions {
  fs::path folder;
  ExportFormat format = ExportFormat::megatron;
  fs::path output;
  SplitOptions choice;
  uint64_t file_size = 256 * kMiB;
  std::optional<uint64_t> memory_limit;
  bool overwrite = false;
};

/// Writes a dataset's tokens in a trainer's own format. All ranks call it.
void export_dataset(const World& world, const ExportOptions& options);

}  // namespace tokenmill
