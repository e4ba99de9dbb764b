#pragma once

#include <cstdint>
#include <optional>

#include "dataset/selection.hpp"
#include "export/formats.hpp"
#include "options/option.hpp"
#include "options/option_values.hpp"
#include "storage/file.hpp"

namespace tokenmill {

struct ExportOptions {
  fs::path folder;
  const ExportFormat* format = nullptr;
  fs::path output;
  SplitOptions split;
  uint64_t file_size = 0;
  std::optional<uint64_t> memory_limit;
  bool overwrite = false;
};

OptionTable export_option_table();
/// `folder` is the dataset. Throws UsageError.
ExportOptions read_export_options(fs::path folder, const OptionValues& values);

}  // namespace tokenmill
