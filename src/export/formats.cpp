#include "export/formats.hpp"

#include <array>

namespace tokenmill {

std::span<const ExportFormat> export_formats() {
  static constexpr std::array kFormats{
      ExportFormat{"megatron", ".bin and .idx", export_megatron},
      ExportFormat{"cerebras", "", export_cerebras},
  };
  return kFormats;
}

}  // namespace tokenmill
