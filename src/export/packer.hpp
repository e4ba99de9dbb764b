#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "export/document_writer.hpp"

namespace tokenmill {

/// Packs whole documents into sequences by best-fit decreasing, a window at a time. The window's
/// size follows from the length alone, so the sequences never depend on the memory limit.
class Packer final : public DocumentWriter {
 public:
  static uint64_t memory_for(uint64_t length, size_t id_bytes);

  /// No document may be longer than `length`. It drops fields.
  Packer(uint64_t length, size_t id_bytes, DocumentWriter& writer);

  void begin_document(uint64_t number) override {
    held_.push_back({number, ids_.size() / id_bytes_});
  }
  void add_ids(std::string_view ids) override { ids_ += ids; }
  void add_mask(std::string_view mask) override { masks_ += mask; }
  void end_document(uint64_t tokens) override;

  /// Writes all that it holds.
  void finish() { write_window(true); }

 private:
  struct Held {
    uint64_t number = 0;
    uint64_t start = 0;  // In tokens.
    uint32_t tokens = 0;
    uint32_t row = 0;
  };

  std::vector<uint32_t> assign_rows();
  [[nodiscard]] std::vector<bool> rows_to_carry(const std::vector<uint32_t>& filled) const;
  void write_window(bool is_last);

  uint64_t length_;
  size_t id_bytes_;
  DocumentWriter& writer_;
  std::vector<Held> held_;
  std::string ids_;
  std::string masks_;
};

}  // namespace tokenmill
