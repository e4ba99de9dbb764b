#include <sentencepiece_processor.h>

#include <algorithm>
#include <exception>
#include <new>

#include "core/numbers.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/sentencepiece/models.hpp"

namespace tokenmill {
namespace {

class LibraryModel final : public WordModel {
 public:
  LibraryModel(std::string_view file_bytes, const SentencePieceModel& model)
      : normalizer_(normalize_as(model)) {
    if (!load(file_bytes)) throw MalformedFile("libsentencepiece refuses it");
  }

  bool encode(std::string_view text, Workspace& work, IdList& ids) const override {
    // Normalization can make a character 11 times longer, so measure the normalized text.
    work.spare.clear();
    const uint64_t size = std::max(normalizer_->apply(text, work.spare, work).size(), text.size());
    work.spare.release();
    if (kLibraryMemoryPerByte * size > work.budget.limit) {
      throw MemoryShortage("", kLibraryMemoryPerByte * size);
    }
    std::vector<int> found;
    if (const auto status = library_.Encode({text.data(), text.size()}, &found); !status.ok()) {
      throw Error("libsentencepiece cannot encode a record ({}); check the model",
                  status.ToString());
    }
    for (const int id : found) ids.push(static_cast<TokenId>(id));
    if (size > 4 * kKiB) trim_heap();
    return false;
  }

 private:
  // The library reports most errors as a status, but throws on a piece that its tries cannot hold.
  bool load(std::string_view file_bytes) {
    try {
      return library_.LoadFromSerializedProto({file_bytes.data(), file_bytes.size()}).ok();
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception&) {
      return false;
    }
  }

  NormalizerPtr normalizer_;
  sentencepiece::SentencePieceProcessor library_;
};

}  // namespace

WordModelPtr make_library_model(std::string_view file_bytes, const SentencePieceModel& model) {
  return std::make_unique<LibraryModel>(file_bytes, model);
}

}  // namespace tokenmill
