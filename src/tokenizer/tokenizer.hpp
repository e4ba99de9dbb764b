#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/encoder.hpp"
#include "tokenizer/kernel.hpp"
#include "tokenizer/options.hpp"
#include "tokenizer/source.hpp"

namespace tokenmill {

struct AddedToken;

/// These change speed, never ids.
struct EncoderOptions {
  static constexpr uint64_t kMinCache = Pages::kHugePage;

  uint64_t cache_bytes = kMinCache;
  /// If unset, the fastest kernel that the CPU supports.
  std::optional<Kernel> kernel;
  /// Use the plain path, with no cutter and no cache.
  bool plain = false;
};

/// A special token that was matched in a chat template's text.
struct Marker {
  TokenId id = 0;
  size_t length = 0;
  /// The token consumes the whitespace on that side.
  bool strips_left = false;
  bool strips_right = false;
};

/// A loaded model of any ModelFormat. Loading throws if a file is malformed or uses a feature that
/// is not implemented.
class Tokenizer {
 public:
  explicit Tokenizer(const TokenizerSource& source, const TokenizerOptions& options = {});
  /// `origin` names the model in errors.
  Tokenizer(std::string file_bytes, const std::string& origin,
            const TokenizerOptions& options = {});
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  /// The files for a dataset's copy of the tokenizer, the model first. Their settings declare the
  /// tokens that the options added.
  [[nodiscard]] std::span<const TokenizerFile> files() const;

  /// A hash of the settings that change ids, compared with TokenizerRules::first_release. Unset if
  /// there are none.
  [[nodiscard]] std::optional<uint64_t> settings_hash() const;

  /// Messages for the user, such as settings in the files that are ignored.
  [[nodiscard]] std::span<const std::string> notes() const;

  /// One more than the highest id.
  [[nodiscard]] uint64_t vocab_size() const;
  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const;
  [[nodiscard]] std::string token(TokenId id) const;

  /// What the reference encoder puts before a text by default.
  [[nodiscard]] std::span<const TokenId> bos() const;
  [[nodiscard]] std::optional<TokenId> eos() const;
  /// The token that begins a text, whether or not the reference puts it there by default.
  [[nodiscard]] std::optional<TokenId> begin_of_text() const;
  /// The longest special token that `text` starts with.
  [[nodiscard]] std::optional<Marker> marker_at(std::string_view text) const;
  /// The texts of all special tokens. They last as long as the tokenizer.
  [[nodiscard]] std::vector<std::string_view> special_tokens() const;
  /// All tokens that are matched as whole strings, special or not.
  [[nodiscard]] std::span<const AddedToken> added_tokens() const;
  /// The tokens that the folder's settings name, such as "bos_token". Set only for a template.
  [[nodiscard]] const std::map<std::string, std::string>& named_tokens() const;

  /// The special token with a conventional end-of-text name. It may differ from the EOS.
  [[nodiscard]] std::optional<TokenId> end_of_text() const;

  /// Decodes ids for display. Special tokens are skipped unless `with_special` is set.
  [[nodiscard]] std::string decode(std::span<const TokenId> ids, bool with_special = false) const;
  /// Visits, in the order of ids, the bytes that each id adds inside a decoded text. They may be
  /// part of a character. A special token is a space.
  void for_each_token_text(const std::function<void(std::string_view)>& visit) const;

  /// The encoder must not outlive the tokenizer.
  [[nodiscard]] std::unique_ptr<Encoder> make_encoder(const EncoderOptions& options) const;

  /// Describes the path that `make_encoder` takes and, for a slow path, the reason.
  [[nodiscard]] std::string describe_encoder(const EncoderOptions& options) const;

  /// The scratch memory that an encoder needs for typical text of this size.
  [[nodiscard]] uint64_t memory_to_encode(uint64_t bytes) const;

 private:
  struct Loaded;

  std::unique_ptr<Loaded> loaded_;
};

}  // namespace tokenmill
