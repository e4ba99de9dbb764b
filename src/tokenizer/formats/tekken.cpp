// Mistral's tekken.json: a tiktoken vocabulary whose ids follow a block of special tokens.

#include <algorithm>
#include <array>
#include <utility>

#include "core/numbers.hpp"
#include "tokenizer/byte_level.hpp"
#include "tokenizer/config/apply.hpp"
#include "tokenizer/formats/formats.hpp"

namespace tokenmill {
namespace {

// Files of version v7 and older do not list their special tokens.
constexpr std::string_view kUnlistedSpecialTokens =
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] "
    "[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] "
    "[SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

void add_tekken_special_tokens(const JsonTree& listed, TokenId count, TokenizerSpec& spec) {
  std::vector<std::string> names(count);
  const auto name = [&](uint64_t rank, std::string_view text) {
    if (rank >= count) throw MalformedFile("it has more special tokens than its config allows");
    names[rank] = text;
  };
  if (listed.is_null()) {
    uint64_t rank = 0;
    for (const std::string_view text : fields_of(kUnlistedSpecialTokens)) name(rank++, text);
  } else {
    for (const JsonTree& token : listed.items()) {
      name(token.at("rank").count(), token.at("token_str").string());
    }
  }
  for (TokenId id = 0; id < count; ++id) {
    spec.put_token({names[id].empty() ? fmt::format("<SPECIAL_{}>", id) : names[id], id, true});
  }
}

}  // namespace

void read_tekken(std::string bytes, LoadSettings settings, TokenizerSpec& spec) {
  ModelTables tables{spec.vocabulary};
  const JsonTree file = parse_json_tree(std::move(bytes), &tables);
  const JsonTree& config = file.at("config");
  const uint64_t special = config.at("default_num_special_tokens").count();
  const uint64_t size = config.at("default_vocab_size").count();
  if (size > Vocabulary::kMaxTokens || special > size ||
      size - special > tables.ranked_bytes.size()) {
    throw MalformedFile("its vocabulary does not have the size that its config gives");
  }
  add_tekken_special_tokens(file["special_tokens"], narrow<TokenId>(special), spec);

  // The file lists more tokens than the model uses.
  std::string mapped;
  for (uint64_t rank = 0; rank < size - special; ++rank) {
    const std::string& token = tables.ranked_bytes[rank];
    mapped.resize(2 * token.size());
    spec.vocabulary.add({mapped.data(), bytes_to_unicode(token, mapped.data())}, special + rank);
    if (spec.vocabulary.distinct_texts() != rank + 1) {
      throw MalformedFile("rank {} repeats a token", rank);
    }
  }
  tables.ranked_bytes = {};
  use_ranks_as_merges(config.at("pattern").string(), spec);
  const AddedToken* bos = spec.find_added("<s>");
  if (bos != nullptr && settings.config["add_bos_token"].flag(true)) spec.bos = {bos->id};
  if (bos != nullptr && spec.bos.empty()) spec.applied_settings.emplace_back("no BOS");
  if (const AddedToken* eos = spec.find_added("</s>")) spec.eos = eos->id;
  add_declared_tokens(settings, DeclaredIds::renumber, spec);
}

}  // namespace tokenmill
