#include "tokenizer/tokenizer.hpp"

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "tokenizer/config/apply.hpp"
#include "tokenizer/config/saved_config.hpp"
#include "tokenizer/decode.hpp"
#include "tokenizer/engine/engine.hpp"
#include "tokenizer/engine/preprocessor.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/sentencepiece/models.hpp"

namespace tokenmill {
namespace {

std::string read_padded(const fs::path& path) {
  const File file = File::open(path);
  std::string bytes(file.stamp().size + kJsonPadding, '\0');
  bytes.resize(file.read_at(0, bytes));
  return bytes;
}

template <class Read>
void with_origin(const std::string& origin, Read read) {
  try {
    read();
  } catch (const MalformedFile& damage) {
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

// Some vocabularies have runs of white space as added tokens. Those are text anywhere.
std::vector<std::string> tokens_in_pattern(std::span<const std::string> literals,
                                           TokenizerSpec& spec) {
  std::vector<std::string> found;
  for (const std::string& literal : literals) {
    for (const AddedToken& token : spec.added()) {
      if (!trimmed(token.text).empty() && literal.find(token.text) != literal.npos)
        found.push_back(token.text);
    }
    for (size_t at = 0; (at = literal.find("<|", at)) != literal.npos; ++at) {
      const size_t end = literal.find("|>", at + 2);
      const std::string tag = literal.substr(at, end + 2 - at);
      if (end == literal.npos || spec.find_added(tag) != nullptr) continue;
      throw Error(
          "--text-pattern has {0}, which is no token of it; correct that, or give --add-token {1}",
          tag, shell_word(tag));
    }
  }
  if (!literals.empty() && found.empty()) {
    throw Error(
        "--text-pattern has none of its special or added tokens; leave out --special-tokens "
        "pattern, or give --add-token");
  }
  return found;
}

void add_markers(const TokenizerOptions& options, TokenizerSpec& spec) {
  const auto make_special = [&](const std::string& text) {
    const AddedToken* known = spec.find_added(text);
    AddedToken token = known != nullptr ? *known : AddedToken{text};
    token.special = true;
    spec.add_token(std::move(token));
  };
  const TokenId before = spec.vocab_size();
  for (const std::string& text : options.needed_markers) make_special(text);
  if (spec.vocab_size() > before) {
    spec.notes.push_back(fmt::format(
        "the template adds {} to the vocabulary, from id {}; the model's embeddings must grow",
        format_count(spec.vocab_size() - before, "token"), before));
  }
  for (const std::string& text : options.turn_markers) {
    if (spec.find_added(text) != nullptr) make_special(text);
  }
  for (const std::string& text : tokens_in_pattern(options.pattern_literals, spec))
    make_special(text);
  for (const std::string& text : options.markers) {
    if (spec.find(text)) {
      make_special(text);
    } else {
      spec.notes.push_back(fmt::format(
          "warning: the template's {} is no token of this tokenizer; check --template", text));
    }
  }
}

}  // namespace

struct Tokenizer::Loaded {
  void load(ModelBytes model, const std::string& origin, const TokenizerOptions& options,
            ModelConfig& config, bool is_folder) {
    const ModelFormat format = model.format;
    size_t own_tokens = 0;
    with_origin(origin, [&] {
      check_options(format, options);
      read_model(std::move(model), {options, config}, spec);
      own_tokens = spec.added().size();
      for (const std::string& token : options.added_tokens) {
        if (spec.find_added(token) == nullptr) spec.add_token({token});
      }
      add_markers(options, spec);
      choose_bos_and_eos(config, format, spec);
      finish_unigram(config, is_folder, spec);
      if (options.has_template) named_tokens = config.tokens_by_name();
      compiled.emplace(spec, options.parse_special);
    });
    has_new_tokens = spec.added().size() > own_tokens;
  }

  void declare_new_tokens(const ModelConfig& config) {
    auto file = std::ranges::find(files, kTokenizerConfigFile, &TokenizerFile::name_of_copy);
    if (file == files.end()) file = files.insert(file, {{}, std::string(kTokenizerConfigFile)});
    std::string content = config_with_added_tokens(config, spec);
    file->hash = hash_bytes(content);
    file->edited = std::move(content);
  }

  std::vector<TokenizerFile> files;
  TokenizerSpec spec;
  std::optional<CompiledSpec> compiled;
  std::map<std::string, std::string> named_tokens;
  bool has_new_tokens = false;
};

Tokenizer::Tokenizer(const TokenizerSource& source, const TokenizerOptions& options)
    : loaded_(std::make_unique<Loaded>()) {
  ModelBytes model{source.format, {}, {}};
  SettingsFiles settings;
  for (const auto& [role, path, name] : source.files) {
    std::string bytes = read_padded(path);
    loaded_->files.push_back({path, name, hash_bytes(bytes)});
    if (role == TokenizerSource::Item::Role::chat_template) continue;
    refuse_bad_download(std::string_view(bytes).substr(0, 512), path.string());
    if (role == TokenizerSource::Item::Role::settings) {
      JsonTree& tree = settings.named(name);
      with_origin(path.string(), [&] { tree = parse_json_tree(std::move(bytes)); });
    } else {
      (role == TokenizerSource::Item::Role::model ? model.content : model.merges) =
          std::move(bytes);
    }
  }
  ModelConfig config;
  with_origin("a settings file beside " + source.model.string(),
              [&] { config = ModelConfig(std::move(settings), source.rules); });
  loaded_->load(std::move(model), source.model.string(), options, config, source.is_whole_folder);
  if (loaded_->has_new_tokens && source.rules == TokenizerRules::current) {
    loaded_->declare_new_tokens(config);
  }
}

Tokenizer::Tokenizer(std::string file_bytes, const std::string& origin,
                     const TokenizerOptions& options)
    : loaded_(std::make_unique<Loaded>()) {
  const ModelFormat format = format_of_model(std::string_view(file_bytes).substr(0, 512), origin);
  ModelConfig config;
  loaded_->load({format, std::move(file_bytes), {}}, origin, options, config, false);
}

Tokenizer::~Tokenizer() = default;

std::span<const TokenizerFile> Tokenizer::files() const { return loaded_->files; }

std::optional<uint64_t> Tokenizer::settings_hash() const {
  if (loaded_->spec.applied_settings.empty()) return {};
  Hasher hasher;
  for (const std::string& setting : loaded_->spec.applied_settings) hasher.add(setting + '\n');
  return hasher.value();
}

std::span<const std::string> Tokenizer::notes() const { return loaded_->spec.notes; }

uint64_t Tokenizer::vocab_size() const { return loaded_->spec.vocab_size(); }

std::optional<TokenId> Tokenizer::find(std::string_view token) const {
  return loaded_->spec.find(token);
}

std::string Tokenizer::token(TokenId id) const {
  const TokenizerSpec& spec = loaded_->spec;
  for (const AddedToken& token : spec.added()) {
    if (token.id == id) return token.text;
  }
  if (id >= spec.vocabulary.size()) throw Error("id {} is not in the tokenizer's vocabulary", id);
  return std::string(spec.vocabulary.text(id));
}

std::span<const TokenId> Tokenizer::bos() const { return loaded_->spec.bos; }

std::optional<TokenId> Tokenizer::eos() const { return loaded_->spec.eos; }

std::optional<TokenId> Tokenizer::end_of_text() const { return find_end_of_text(loaded_->spec); }

std::optional<TokenId> Tokenizer::begin_of_text() const { return loaded_->spec.begin_of_text; }

std::optional<Marker> Tokenizer::marker_at(std::string_view text) const {
  std::optional<Marker> longest;
  for (const AddedToken& token : loaded_->spec.added()) {
    if (!token.special || !text.starts_with(token.text)) continue;
    if (longest && longest->length > token.text.size()) continue;
    longest = {token.id, token.text.size(), token.strips_left, token.strips_right};
  }
  return longest;
}

std::vector<std::string_view> Tokenizer::special_tokens() const {
  std::vector<std::string_view> texts;
  for (const AddedToken& token : loaded_->spec.added()) {
    if (token.special) texts.emplace_back(token.text);
  }
  return texts;
}

std::span<const AddedToken> Tokenizer::added_tokens() const { return loaded_->spec.added(); }

const std::map<std::string, std::string>& Tokenizer::named_tokens() const {
  return loaded_->named_tokens;
}

std::string Tokenizer::decode(std::span<const TokenId> ids, bool with_special) const {
  for (const TokenId id : ids) {
    if (id >= vocab_size()) throw Error("id {} is not in the tokenizer's vocabulary", id);
  }
  return decode_ids(loaded_->spec, ids, with_special);
}

void Tokenizer::for_each_token_text(const std::function<void(std::string_view)>& visit) const {
  decode_each_id(loaded_->spec, visit);
}

std::unique_ptr<Encoder> Tokenizer::make_encoder(const EncoderOptions& options) const {
  return make_engine(loaded_->compiled.value(), options);
}

std::string Tokenizer::describe_encoder(const EncoderOptions& options) const {
  const TokenizerSpec& spec = loaded_->spec;
  if (spec.library) return *spec.library;
  if (options.plain) return fmt::format("plain {}, as asked", spec.family);
  if (!spec.cutter) {
    return fmt::format("{} word by word, which is slower, because its splitting has no kernel",
                       spec.family);
  }
  return fmt::format("tuned {}, {} kernel", spec.family,
                     name_of(options.kernel.value_or(supported_kernels().back())));
}

uint64_t Tokenizer::memory_to_encode(uint64_t bytes) const {
  const TokenizerSpec& spec = loaded_->spec;
  return spec.library ? kLibraryMemoryPerByte * (bytes + 1)
                      : Preprocessor::copies(spec) * (bytes + bytes / 8);
}

}  // namespace tokenmill
