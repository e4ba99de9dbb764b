#include "export/formats.hpp"

#include <array>

namespace tokenmill {

std::span<const ExportFormat> export_formats() {
  static constexpr std::array kFormats{
      ExportFormat{.name = "megatron", .write = export_megatron, .suffixes = ".bin and .idx"},
      ExportFormat{.name = "cerebras", .write = export_cerebras},
      ExportFormat{.name = "raw", .write = export_raw, .holds_masks = true},
      ExportFormat{.name = "llm.c", .write = export_llm_c},
      ExportFormat{.name = "parquet",
                   .write = export_parquet,
                   .holds_masks = true,
                   .holds_fields = true,
                   .needs_eos = false,
                   .expected_memory = expected_parquet_memory},
      ExportFormat{.name = "nanotron", .write = export_nanotron, .holds_masks = true},
      ExportFormat{
          .name = "jsonl", .write = export_jsonl, .holds_fields = true, .needs_eos = false},
      ExportFormat{.name = "llama-factory", .write = nullptr},
  };
  return kFormats;
}

}  // namespace tokenmill
