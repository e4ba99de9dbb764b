#include "tokenmill/tokenizer/tokenizer.hpp"

#include <utility>

#include "decode.hpp"
#include "engine/engine.hpp"
#include "engine/preparer.hpp"
#include "formats/formats.hpp"
#include "formats/settings.hpp"
#include "sentencepiece/models.hpp"
#include "tokenmill/core/hash.hpp"
#include "tokenmill/core/numbers.hpp"

namespace tokenmill {
namespace {

std::string read_padded(const fs::path& path) {
  const File file = File::open(path);
  std::string bytes(file.stamp().size + kJsonPadding, '\0');
  bytes.resize(file.read_at(0, bytes));
  return bytes;
}

template <class Read>
void naming(const std::string& origin, Read read) {
  try {
    read();
  } catch (const Damage& damage) {
    throw Error("{} is damaged, cut short or no tokenizer ({}); fetch or train it again", origin,
                damage.what());
  } catch (const Error& error) {
    const bool has_advice = std::string_view(error.what()).find("; ") != std::string_view::npos;
    throw Error("{} cannot be used: {}{}", origin, error.what(),
                has_advice ? "" : "; change that, or use another tokenizer");
  }
}

void check_options(ModelFormat format, const TokenizerOptions& options) {
  const auto only_for = [&](bool given, ModelFormat wanted, const char* flag, const char* name) {
    if (given && format != wanted) throw Error("{} is only for {}; leave it out", flag, name);
  };
  only_for(!options.tiktoken_pattern.empty(), ModelFormat::tiktoken, "--tiktoken-pattern",
           "tiktoken files");
  only_for(options.ru_transformers, ModelFormat::youtokentome, "--prepare-text",
           "YouTokenToMe models");
  only_for(options.use_library, ModelFormat::sentencepiece, "--encoder library",
           "SentencePiece models");
}

void add_markers(const TokenizerOptions& options, Recipe& recipe) {
  const auto make_special = [&](const std::string& text) {
    const AddedToken* known = recipe.find_added(text);
    AddedToken token = known != nullptr ? *known : AddedToken{text};
    token.special = true;
    recipe.add_token(std::move(token));
  };
  const TokenId before = recipe.vocab_size();
  for (const std::string& text : options.needed_markers) make_special(text);
  if (recipe.vocab_size() > before) {
    recipe.notes.push_back(fmt::format(
        "the template adds {} to the vocabulary, from id {}; the model's embeddings must grow",
        format_count(recipe.vocab_size() - before, "token"), before));
  }
  for (const std::string& text : options.markers) {
    if (recipe.find(text)) {
      make_special(text);
    } else {
      recipe.notes.push_back(fmt::format(
          "warning: the template's {} is no token of this tokenizer; check --template", text));
    }
  }
}

}  // namespace

struct Tokenizer::Loaded {
  void load(std::string bytes, const fs::path& path, const TokenizerOptions& options,
            const ModelSettings& settings) {
    const ModelFormat format =
        format_of_model(std::string_view(bytes).substr(0, 512), path.string());
    files.insert(files.begin(), {path, std::string(kModelFileNames[static_cast<size_t>(format)]),
                                 hash_bytes(bytes)});
    naming(path.string(), [&] {
      check_options(format, options);
      std::string_view text = bytes;
      if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
      if (format == ModelFormat::sentencepiece) read_sentencepiece(bytes, options, recipe);
      if (format == ModelFormat::tiktoken) read_tiktoken(text, options, recipe);
      if (format == ModelFormat::youtokentome) read_youtokentome(text, options, recipe);
      if (format == ModelFormat::hugging_face) read_hugging_face(std::move(bytes), recipe);
      for (const std::string& token : options.added_tokens) {
        if (recipe.find_added(token) == nullptr) recipe.add_token({token});
      }
      add_markers(options, recipe);
      settings.apply(format == ModelFormat::hugging_face, recipe);
      program.emplace(recipe, options.parse_special);
    });
  }

  std::vector<TokenizerFile> files;
  Recipe recipe;
  std::optional<Program> program;
};

Tokenizer::Tokenizer(const TokenizerSource& source, const TokenizerOptions& options)
    : loaded_(std::make_unique<Loaded>()) {
  ModelSettings settings;
  for (const fs::path& path : source.settings) {
    std::string bytes = read_padded(path);
    static_cast<void>(format_of_model(std::string_view(bytes).substr(0, 512), path.string()));
    const std::string name = path.filename().string();
    loaded_->files.push_back({path, name, hash_bytes(bytes)});
    naming(path.string(), [&] { settings.add(name, parse_json_tree(std::move(bytes))); });
  }
  loaded_->load(read_padded(source.model), source.model, options, settings);
}

Tokenizer::Tokenizer(std::string file_bytes, const std::string& origin,
                     const TokenizerOptions& options)
    : loaded_(std::make_unique<Loaded>()) {
  loaded_->load(std::move(file_bytes), origin, options, {});
}

Tokenizer::~Tokenizer() = default;

std::span<const TokenizerFile> Tokenizer::files() const { return loaded_->files; }

std::span<const std::string> Tokenizer::notes() const { return loaded_->recipe.notes; }

uint64_t Tokenizer::vocab_size() const { return loaded_->recipe.vocab_size(); }

std::optional<TokenId> Tokenizer::find(std::string_view token) const {
  return loaded_->recipe.find(token);
}

std::string Tokenizer::token(TokenId id) const {
  const Recipe& recipe = loaded_->recipe;
  for (const AddedToken& token : recipe.added()) {
    if (token.id == id) return token.text;
  }
  if (id >= recipe.vocabulary.size()) throw Error("id {} is not in the tokenizer's vocabulary", id);
  return std::string(recipe.vocabulary.text(id));
}

std::span<const TokenId> Tokenizer::bos() const { return loaded_->recipe.bos; }

std::optional<TokenId> Tokenizer::eos() const { return loaded_->recipe.eos; }

std::optional<TokenId> Tokenizer::end_of_text() const { return find_end_of_text(loaded_->recipe); }

std::optional<TokenId> Tokenizer::begin_of_text() const { return loaded_->recipe.begin_of_text; }

std::optional<Marker> Tokenizer::marker_at(std::string_view text) const {
  std::optional<Marker> longest;
  for (const AddedToken& token : loaded_->recipe.added()) {
    if (!token.special || !text.starts_with(token.text)) continue;
    if (longest && longest->length > token.text.size()) continue;
    longest = {token.id, token.text.size(), token.strips_left, token.strips_right};
  }
  return longest;
}

std::string Tokenizer::decode(std::span<const TokenId> ids, bool with_special) const {
  for (const TokenId id : ids) {
    if (id >= vocab_size()) throw Error("id {} is not in the tokenizer's vocabulary", id);
  }
  return decode_ids(loaded_->recipe, ids, with_special);
}

std::unique_ptr<Encoder> Tokenizer::make_encoder(const EncoderOptions& options) const {
  return make_engine(loaded_->program.value(), options);
}

std::string Tokenizer::describe_encoder(const EncoderOptions& options) const {
  const Recipe& recipe = loaded_->recipe;
  if (recipe.library) return *recipe.library;
  if (options.plain) return fmt::format("plain {}, as asked", recipe.family);
  if (!recipe.cutter) {
    return fmt::format("{} word by word, which is slower, because its splitting has no kernel",
                       recipe.family);
  }
  return fmt::format("tuned {}, {} kernel", recipe.family,
                     name_of(options.kernel.value_or(supported_kernels().back())));
}

uint64_t Tokenizer::memory_to_encode(uint64_t bytes) const {
  const Recipe& recipe = loaded_->recipe;
  return recipe.library ? kLibraryMemoryPerByte * (bytes + 1)
                        : Preparer::copies(recipe) * (bytes + bytes / 8);
}

}  // namespace tokenmill
