// A folder of HDF5 files, each with one flat array of ids. Cerebras's reader opens every *.h5 in a
// folder.

#include "dataset/flat_file.hpp"
#include "export/folder_export.hpp"
#include "storage/buffered_file.hpp"

namespace tokenmill {
namespace {

// That reader keeps all files open, and gives zeros for one that it cannot open.
constexpr uint64_t kMaxFlatFiles = 256;

class FlatFileWriter final : public PieceWriter {
 public:
  FlatFileWriter(const std::string& stem, size_t id_bytes, uint64_t tokens) : file_(stem + ".h5") {
    file_.start_at(lay_out_flat_file(file_.partial(), id_bytes, tokens));
  }

  void add_ids(std::string_view ids) override { file_.add(ids); }
  void commit() override { file_.commit(); }

 private:
  BufferedFile file_;
};

}  // namespace

std::string export_cerebras(ExportJob& job) {
  return export_folder(job, {.extension = ".h5",
                             .digits = 3,
                             .max_files = kMaxFlatFiles,
                             .unfinished_prefix = "unfinished-",
                             .open = [&](const std::string& stem, Amount amount) {
                               return std::make_unique<FlatFileWriter>(stem, job.sources.id_bytes(),
                                                                       amount.tokens);
                             }});
}

}  // namespace tokenmill
