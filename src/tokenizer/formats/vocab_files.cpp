// vocab.txt, and vocab.json with merges.txt. These hold only the vocabulary. The tokenizer class
// that the folder names supplies what a tokenizer.json would have around it.

#include <algorithm>
#include <utility>

#include "tokenizer/formats/formats.hpp"

namespace tokenmill {
namespace {

template <class Visit>
void for_each_text_line(std::string_view text, Visit visit) {
  if (!is_valid_utf8(text)) throw MalformedFile("it is not UTF-8");
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    visit(line);
  }
}

JsonTree tokenizer_json_for(const ModelConfig& config, ModelFormat format) {
  const TokenizerClass& type = config.tokenizer_class();
  if (type.vocabulary_format != format) {
    if (config.class_name().empty()) {
      throw Error(
          "it does not say how text is split, and neither tokenizer_config.json nor config.json "
          "beside it names a tokenizer_class; fetch those files too, or the model's "
          "tokenizer.json");
    }
    throw Error(
        "reading it for the tokenizer class {} is not implemented; use the model's tokenizer.json",
        printable(config.class_name()));
  }
  JsonTree file = type.tokenizer_json();
  JsonTree model = file.at("model");
  if (model.has("unk_token"))
    model.set("unk_token", JsonTree::of_string(config.token("unk_token")));
  file.set("model", std::move(model));
  return file;
}

void read_with_class(const JsonTree& file, ModelTables& tables, LoadSettings settings,
                     TokenizerSpec& spec) {
  spec.applied_settings.push_back(
      fmt::format("class {}", settings.config.tokenizer_class().name()));
  read_tokenizer_json(file, tables, settings, spec);
}

}  // namespace

void read_vocab_txt(std::string_view bytes, LoadSettings settings, TokenizerSpec& spec) {
  const JsonTree file = tokenizer_json_for(settings.config, ModelFormat::vocab_txt);
  const CharacterSet whitespace = CharacterSet::named("white");
  for_each_text_line(bytes, [&](std::string_view line) {
    line.remove_suffix(trailing_run(line, whitespace));
    spec.vocabulary.add(line, spec.vocabulary.size());
  });
  ModelTables tables{spec.vocabulary};
  read_with_class(file, tables, settings, spec);
}

void read_vocab_json(std::string bytes, std::string_view merges, LoadSettings settings,
                     TokenizerSpec& spec) {
  const JsonTree file = tokenizer_json_for(settings.config, ModelFormat::vocab_json);
  ModelTables tables{spec.vocabulary};
  // The parser streams a vocabulary into the tables when it finds one at this path.
  bytes.replace(0, bytes.size() - skip_bom(bytes).size(), R"({"model":{"vocab":)").append("}}");
  parse_json_tree(std::move(bytes), &tables);
  try {
    for_each_text_line(merges, [&](std::string_view line) {
      if (!line.empty()) tables.add_merge_line(line);
    });
  } catch (const MalformedFile& error) {
    throw Error("{} beside it is damaged or belongs to another model ({}); fetch both again",
                kMergesFile, error.what());
  }
  read_with_class(file, tables, settings, spec);
}

}  // namespace tokenmill
