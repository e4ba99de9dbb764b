#include <utility>

#include "tokenizer/config/apply.hpp"

namespace tokenmill {
namespace {

class TokenDeclarer {
 public:
  TokenDeclarer(const TokenizerOptions& options, TokenizerSpec& spec)
      : matches_special_(options.matches_special_tokens()), spec_(spec) {}

  void add_declared(AddedToken token, DeclaredIds ids, bool overrides_flags) {
    const TokenId declared = token.id;
    token.id =
        spec_.find(token.text).value_or(ids == DeclaredIds::keep ? declared : spec_.vocab_size());
    if (token.id != declared) report_other_id(token, declared, ids);
    if (overrides_flags || spec_.find_added(token.text) == nullptr) put(std::move(token));
  }

  void add_named(AddedToken token) {
    if (spec_.find_added(token.text) != nullptr) return;
    token.id = spec_.find(token.text).value_or(spec_.vocab_size());
    put(std::move(token));
  }

 private:
  // Skips a change that cannot affect any id, so that the job gets no settings hash for it.
  void put(AddedToken token) {
    const AddedToken* known = spec_.find_added(token.text);
    token.special = token.special || (known != nullptr && known->special);
    if (known != nullptr && *known == token) return;
    const bool was_matched = known != nullptr && !known->special;
    const bool is_new = !spec_.find(token.text);
    const bool has_hash = !spec_.applied_settings.empty();
    if (token.special && !matches_special_ && !was_matched && !is_new && !has_hash) return;
    spec_.applied_settings.push_back(
        fmt::format("token {} {} {:d}{:d}{:d}{:d}{:d}", token.id, token.text, token.special,
                    token.normalized, token.single_word, token.strips_left, token.strips_right));
    spec_.put_token(std::move(token));
  }

  void report_other_id(const AddedToken& token, TokenId declared, DeclaredIds ids) {
    if (ids == DeclaredIds::keep) {
      throw Error(
          "it has {} at id {} and its folder declares id {}, a numbering that is not implemented; "
          "use the model's tokenizer.json",
          json_string(token.text), token.id, declared);
    }
    if (std::exchange(has_warned_, true)) return;
    spec_.notes.push_back(fmt::format(
        "warning: the tokenizer's folder declares id {} for {}, but the token gets id {}, as in "
        "AutoTokenizer; check that the folder's files belong together",
        declared, printable(json_string(token.text)), token.id));
  }

  bool matches_special_;
  TokenizerSpec& spec_;
  bool has_warned_ = false;
};

}  // namespace

void add_declared_tokens(LoadSettings settings, DeclaredIds ids, TokenizerSpec& spec,
                         const std::function<bool(AddedToken&)>& adapt) {
  const ModelConfig& config = settings.config;
  TokenDeclarer declarer(settings.options, spec);
  for (AddedToken token : config.declared_tokens()) {
    if (!adapt || adapt(token))
      declarer.add_declared(std::move(token), ids, config.declares_flags());
  }
  for (AddedToken& token : config.named_tokens()) {
    if (!adapt || adapt(token)) declarer.add_named(std::move(token));
  }
}

}  // namespace tokenmill
