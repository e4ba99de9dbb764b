// A folder in datatrove's layout: the ids, where each document ends, the masks, and three lines
// of metadata.

#include <optional>

#include "export/folder_export.hpp"
#include "storage/buffered_file.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

class NanotronWriter final : public PieceWriter {
 public:
  NanotronWriter(const ExportJob& job, const std::string& stem, std::string tokenizer)
      : ids_(stem + ".ds"),
        ends_(stem + ".ds.index"),
        metadata_(stem + ".ds.metadata"),
        first_line_(fmt::format("{}|{}", std::move(tokenizer), job.sources.id_bytes())) {
    if (job.sources.has_masks()) mask_.emplace(stem + ".ds.loss");
  }

  void add_ids(std::string_view ids) override { ids_.add(ids); }
  void add_mask(std::string_view mask) override { mask_.value().add(mask); }
  void end_document(uint64_t tokens) override { ends_.add_number(tokens_ += tokens); }

  void commit() override {
    metadata_.add(fmt::format("{}\n{}\n{}", first_line_, tokens_, format_count(tokens_, "token")));
    if (mask_) mask_->commit();
    for (BufferedFile* file : {&ends_, &metadata_, &ids_}) file->commit();
  }

 private:
  BufferedFile ids_;
  BufferedFile ends_;
  BufferedFile metadata_;
  std::optional<BufferedFile> mask_;
  std::string first_line_;
  uint64_t tokens_ = 0;
};

}  // namespace

std::string export_nanotron(ExportJob& job) {
  std::string tokenizer = job.options.tokenizer_name;
  if (const fs::path own = job.sources.widest().layout.tokenizer(); tokenizer.empty())
    tokenizer = is_url(own) ? own : fs::absolute(own).lexically_normal();
  job.world.on_leader([&] {
    if (tokenizer.find_first_of("|\r\n") == tokenizer.npos) return;
    throw Error("nanotron cannot read the tokenizer's name {}; give a --tokenizer-name without |",
                tokenizer);
  });
  if (job.sources.has_masks()) {
    job.tell(
        "warning: the loss masks are in the .ds.loss files, which datatrove's dataset class does "
        "not read; a trainer that uses it trains on the prompts too");
  }
  // nanotron reads every .metadata file before it trains.
  return export_folder(job, {.extension = ".ds",
                             .companions = {".ds.index", ".ds.loss", ".ds.metadata"},
                             .unfinished_extension = ".ds.metadata",
                             .open = [&](const std::string& stem, Amount /*amount*/) {
                               return std::make_unique<NanotronWriter>(job, stem, tokenizer);
                             }});
}

}  // namespace tokenmill
