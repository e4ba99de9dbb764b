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
      : normalizer_(normalize_as(model)), id_offset_(model.id_offset) {
    const auto unknown = std::ranges::find(model.pieces, SentencePieceModel::Type::unknown,
                                           &SentencePieceModel::Piece::type);
    unknown_ = static_cast<TokenId>(unknown - model.pieces.begin());
    // Protobuf merges a repeated message, so this overrides normalizer_spec.add_dummy_prefix.
    constexpr std::string_view kNoDummyPrefix("\x1A\x02\x18\x00", 4);
    if (!(model.add_dummy_prefix ? load(file_bytes)
                                 : load(std::string(file_bytes).append(kNoDummyPrefix))))
      throw MalformedFile("libsentencepiece refuses it");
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
    const int unknown = library_.unk_id();
    for (const int id : found) {
      ids.push(id == unknown ? unknown_ : static_cast<TokenId>(id) + id_offset_);
    }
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
  TokenId id_offset_;
  TokenId unknown_ = 0;
  sentencepiece::SentencePieceProcessor library_;
};

}  // namespace

WordModelPtr make_library_model(std::string_view file_bytes, const SentencePieceModel& model) {
  return std::make_unique<LibraryModel>(file_bytes, model);
}

}  // namespace tokenmill
