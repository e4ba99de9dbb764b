#include "export/formats.hpp"

#include <array>

#include "export/export_job.hpp"

namespace tokenmill {

// Each is defined by one file in formats/.
ExportResult export_megatron(const ExportJob& job);
ExportResult export_cerebras(const ExportJob& job);

std::span<const ExportFormat> export_formats() {
  static constexpr std::array kFormats{
      ExportFormat{"megatron", ".bin and .idx", export_megatron},
      ExportFormat{"cerebras", "", export_cerebras},
  };
  return kFormats;
}

}  // namespace tokenmill
