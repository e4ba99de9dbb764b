// Folders of ids back to back: bare for nanoGPT and OLMo, and behind a header for llm.c.

#include <array>
#include <optional>

#include "export/folder_export.hpp"
#include "storage/buffered_file.hpp"

namespace tokenmill {
namespace {

class RawWriter final : public PieceWriter {
 public:
  RawWriter(const std::string& stem, std::string_view header, bool has_masks)
      : ids_(stem + ".bin"), offsets_(stem + ".offsets") {
    ids_.add(header);
    offsets_.add_number(tokens_);
    if (has_masks) mask_.emplace(stem + ".mask");
  }

  void add_ids(std::string_view ids) override { ids_.add(ids); }
  void add_mask(std::string_view mask) override { mask_.value().add(mask); }
  void end_document(uint64_t tokens) override { offsets_.add_number(tokens_ += tokens); }

  void commit() override {
    if (mask_) mask_->commit();
    offsets_.commit();
    ids_.commit();
  }

 private:
  BufferedFile ids_;
  BufferedFile offsets_;
  std::optional<BufferedFile> mask_;
  uint64_t tokens_ = 0;
};

FolderFormat bin_folder() {
  return {.extension = ".bin", .companions = {".offsets", ".mask"}, .open = {}};
}

// That project calls the two layouts gpt-2 and llama-3.
std::array<int32_t, 256> llm_c_header(size_t id_bytes, uint64_t tokens) {
  if (id_bytes == 2) return {20240520, 1, narrow<int32_t>(tokens)};
  return {20240801, 7, narrow<int32_t>(tokens)};
}

}  // namespace

std::string export_raw(ExportJob& job) {
  if (job.sources.id_bytes() > 2) {
    job.tell(
        fmt::format("the vocabulary has {} ids, so the files hold uint32; nanoGPT reads uint16 "
                    "unless you change its dtype",
                    format_count(job.sources.vocab_size())));
  }
  FolderFormat format = bin_folder();
  format.open = [&](const std::string& stem, Amount /*amount*/) {
    return std::make_unique<RawWriter>(stem, "", job.sources.has_masks());
  };
  return export_folder(job, format);
}

std::string export_llm_c(ExportJob& job) {
  if (job.sources.id_bytes() > 2) {
    job.tell(
        fmt::format("the vocabulary has {} ids, so the files have llm.c's llama-3 layout, which "
                    "only its train_llama3.py reads",
                    format_count(job.sources.vocab_size())));
  }
  FolderFormat format = bin_folder();
  format.prepare = [&](std::span<const Amount> pieces) {
    job.world.together([&] {
      for (const Amount& piece : pieces) {
        if (piece.tokens <= INT32_MAX) continue;
        throw Error("a file would have {}, more than llm.c's header can count; lower --file-size",
                    format_count(piece.tokens, "token"));
      }
    });
  };
  format.open = [&](const std::string& stem, Amount amount) {
    const auto header = llm_c_header(job.sources.id_bytes(), amount.tokens);
    return std::make_unique<RawWriter>(stem, bytes_of(std::span<const int32_t>(header)), false);
  };
  return export_folder(job, format);
}

}  // namespace tokenmill
