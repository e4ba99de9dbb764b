#include "tokenmill/tokenizer/tokenizer.hpp"

#include <sentencepiece_processor.h>

#include <protozero/exception.hpp>
#include <utility>
#include <vector>

#include "sentencepiece/bpe_encoder.hpp"
#include "sentencepiece/library_encoder.hpp"
#include "tokenmill/core/error.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

[[noreturn]] void throw_not_a_model(const std::string& origin, std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) {
    throw Error("{} is a Git LFS pointer, not the model; fetch it with git lfs pull", origin);
  }
  if (bytes.starts_with('{')) {
    throw Error("{} is JSON, and only SentencePiece models can be read; give the .model file",
                origin);
  }
  throw Error("{} is damaged, cut short or not a SentencePiece model; fetch or train it again",
              origin);
}

Kernel kernel_for(const EncoderOptions& options) {
  return options.kernel.value_or(supported_kernels().back());
}

}  // namespace

struct Tokenizer::Loaded {
  std::string file_bytes;
  sentencepiece::SentencePieceProcessor library;
  std::optional<Normalizer> normalizer;
  std::optional<BpeVocabulary> vocabulary;
  std::optional<std::string> obstacle;
};

fs::path Tokenizer::locate(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return path;
  for (const char* name : {"tokenizer.model", "spiece.model", "sentencepiece.bpe.model"}) {
    if (fs::exists(path / name, ignored)) return path / name;
  }
  throw Error("{} holds no tokenizer.model; give --tokenizer a SentencePiece .model file",
              path.string());
}

uint64_t Tokenizer::memory_for(const fs::path& file) {
  // The library's tables and ours. Real models take about two thirds of this.
  constexpr uint64_t kMemoryPerFileByte = 28;
  constexpr uint64_t kLargestFile = 64 * kMiB;
  const File opened = File::open(file);
  const uint64_t size = opened.stamp().size;
  // No limit would help with such a file, so that is said first.
  if (std::string first(1, '\0'); opened.read_at(0, first) == 1 && first == "{")
    throw_not_a_model(file.string(), first);
  if (size > kLargestFile) {
    throw Error("{} is {}, too large for a tokenizer; check --tokenizer", file.string(),
                format_size(size));
  }
  return 4 * kMiB + kMemoryPerFileByte * size;
}

Tokenizer::Tokenizer(std::string file_bytes, const std::string& origin)
    : loaded_(std::make_unique<Loaded>()) {
  loaded_->file_bytes = std::move(file_bytes);
  const std::string& bytes = loaded_->file_bytes;
  std::optional<SentencePieceModel> model;
  try {
    model.emplace(bytes);
  } catch (const protozero::exception&) {
    throw_not_a_model(origin, bytes);
  }
  if (!model->complete || !loaded_->library.LoadFromSerializedProto(bytes).ok()) {
    throw_not_a_model(origin, bytes);
  }
  loaded_->normalizer.emplace(*model);
  loaded_->obstacle = obstacle_to_tuning(*model);
  if (!loaded_->obstacle) loaded_->vocabulary.emplace(*model);
}

Tokenizer::~Tokenizer() = default;

std::string_view Tokenizer::file_bytes() const { return loaded_->file_bytes; }

uint64_t Tokenizer::vocab_size() const { return narrow<uint64_t>(loaded_->library.GetPieceSize()); }

std::optional<TokenId> Tokenizer::find(std::string_view token) const {
  const int id = loaded_->library.PieceToId({token.data(), token.size()});
  if (loaded_->library.IdToPiece(id) != token) return {};
  return narrow<TokenId>(id);
}

std::string Tokenizer::token(TokenId id) const {
  if (id >= vocab_size()) throw Error("id {} is not in the tokenizer's vocabulary", id);
  return loaded_->library.IdToPiece(narrow<int>(id));
}

std::optional<TokenId> Tokenizer::eos() const {
  const int id = loaded_->library.eos_id();
  return id < 0 ? std::nullopt : std::optional(narrow<TokenId>(id));
}

std::string Tokenizer::decode(std::span<const TokenId> ids) const {
  std::vector<std::string> pieces;
  for (const TokenId id : ids) pieces.push_back(token(id));
  std::string text;
  if (const auto status = loaded_->library.Decode(pieces, &text); !status.ok()) {
    throw Error("libsentencepiece cannot decode the ids: {}", status.ToString());
  }
  return text;
}

bool Tokenizer::uses_library(const EncoderOptions& options) const {
  return options.force_library || loaded_->obstacle;
}

std::unique_ptr<Encoder> Tokenizer::make_encoder(const EncoderOptions& options) const {
  if (uses_library(options)) {
    return std::make_unique<LibraryEncoder>(loaded_->library, *loaded_->normalizer);
  }
  return make_bpe_encoder(*loaded_->normalizer, *loaded_->vocabulary,
                          cut_kernel(kernel_for(options)), id_bytes_for(vocab_size()),
                          options.cache_bytes);
}

std::string Tokenizer::describe_encoder(const EncoderOptions& options) const {
  if (!uses_library(options))
    return fmt::format("tuned BPE, {} kernel", name_of(kernel_for(options)));
  if (options.force_library) return TOKENMILL_LIBRARY ", as asked";
  return fmt::format("{}, which is much slower, because {}", TOKENMILL_LIBRARY, *loaded_->obstacle);
}

uint64_t Tokenizer::memory_to_encode(uint64_t bytes, const EncoderOptions& options) const {
  return uses_library(options) ? LibraryEncoder::kMemoryPerByte * (bytes + 1) : 0;
}

}  // namespace tokenmill
