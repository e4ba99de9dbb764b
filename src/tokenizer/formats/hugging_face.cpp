#include <algorithm>
#include <utility>

#include "core/numbers.hpp"
#include "tokenizer/config/apply.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/formats/hugging_face_steps.hpp"
#include "tokenizer/model/bpe.hpp"

#include "tokenizer/model/word_piece.hpp"

namespace tokenmill {
namespace {

bool is_replace(const JsonTree& step, std::string_view from, std::string_view to) {
  return type_of(step) == "Replace" && step.at("pattern")["String"].string_or("") == from &&
         step.at("content").string() == to;
}

class HuggingFaceReader {
 public:
  HuggingFaceReader(const JsonTree& file, ModelTables& tables, LoadSettings settings,
                    TokenizerSpec& spec)
      : spec_(spec), tables_(tables), settings_(settings), file_(file), model_(file["model"]) {}

  void read() {
    if (model_.type != JsonTree::Type::object) {
      throw Error(
          "it is JSON, but holds no model; give --tokenizer a tokenizer.json or its folder");
    }
    const std::string version = file_["version"].string_or("1.0");
    if (version != "1.0" && version != "2.0") refuse_component("version", version);
    if (spec_.vocabulary.size() == 0) throw MalformedFile("its vocabulary is empty");
    if (version == "2.0") unicode_ = TableSet::tokenizers_1;
    TextSteps steps = text_steps_of(file_);
    apply_to_steps(settings_.config, steps, spec_);
    warn_if_rebuilt(settings_.config, steps, model_, spec_);
    normalizers_ = std::move(steps.normalizers);
    splitters_ = std::move(steps.pre_tokenizers);
    read_added_tokens();
    add_declared_tokens(settings_, DeclaredIds::renumber, spec_);
    // Version 2.0 decides on the first piece as this engine does.
    if (version == "1.0") check_prepend_first();
    read_model();
    read_post_processor();
    if (const JsonTree& eos = file_["role_to_token"]["eos_token"]; !eos.is_null()) {
      spec_.eos = spec_.find(eos.string());
    }
    read_decoder();
    for (const char* key : {"truncation", "padding"}) {
      if (file_[key].is_null()) continue;
      spec_.notes.push_back(fmt::format("the {} saved in the tokenizer is ignored", key));
    }
  }

 private:
  // Old files omit the type.
  [[nodiscard]] std::string model_type() const {
    if (!model_["type"].is_null()) return type_of(model_);
    if (!model_["merges"].is_null()) return "BPE";
    if (!tables_.scores.empty()) return "Unigram";
    return model_["max_input_chars_per_word"].is_null() ? "WordLevel" : "WordPiece";
  }

  void read_model() {
    const std::string type = spec_.family = model_type();
    if (type != "BPE" && type != "Unigram" && type != "WordPiece") refuse_component("model", type);
    if ((type == "Unigram") != (tables_.scores.size() == spec_.vocabulary.size())) {
      throw MalformedFile("its vocabulary is not that of a {} model", type);
    }
    if (type == "BPE") return read_bpe();
    add_steps(false);
    if (type == "Unigram") {
      if (!model_["unk_id"].is_null()) spec_.unknown = known_id(model_["unk_id"]);
      spec_.pending_unigram = {std::move(tables_.scores), std::move(tables_.rounded_scores),
                               model_["byte_fallback"].flag()};
    } else {
      spec_.unknown = id_of(model_.at("unk_token").string());
      const JsonTree& limit = model_["max_input_chars_per_word"];
      spec_.model =
          make_word_piece(spec_.vocabulary, model_.at("continuing_subword_prefix").string(),
                          *spec_.unknown, limit.is_null() ? UINT64_MAX : limit.count());
    }
  }

  void read_bpe() {
    if (!model_["dropout"].is_null() && model_["dropout"].number() != 0) {
      refuse_component("BPE", "dropout");
    }
    static_cast<void>(model_.at("merges").items());
    BpeOptions options;
    options.fuse_unknown = model_["fuse_unk"].flag();
    options.byte_fallback = model_["byte_fallback"].flag();
    options.prefix = model_["continuing_subword_prefix"].string_or("");
    options.suffix = model_["end_of_word_suffix"].string_or("");
    options.ignore_merges = model_["ignore_merges"].flag();
    options.byte_level = !splitters_.empty() && type_of(splitters_.back()) == "ByteLevel";
    options.merges = std::move(tables_.merges);
    find_results(options);
    if (const JsonTree& unknown = model_["unk_token"]; !unknown.is_null()) {
      // Many byte-level files name an unk token that is not in the vocabulary and is never needed.
      const bool is_needed = !options.byte_level || !has_all_bytes(spec_.vocabulary);
      options.unknown =
          is_needed ? id_of(unknown.string()) : spec_.vocabulary.find(unknown.string());
    }

    const bool cuttable = can_cut_words(spec_.vocabulary, options);
    if (!cuttable) spec_.unknown = options.unknown;
    options.space_is_metaspace = cuttable && invert_metaspace();
    add_steps(options.byte_level);
    if (cuttable && !spec_.cutter) cut_words(options);
    if (options.byte_level) spec_.family = "byte-level BPE";
    spec_.decoder.suffix = options.suffix;
    spec_.model = make_bpe(spec_.vocabulary, std::move(options));
    spec_.cut_inside_words();
  }

  void cut_words(const BpeOptions& options) {
    PairCuts cuts = cuts_in_words(spec_.vocabulary, options);
    bool has_breaks_and_tabs = false;
    bool is_simple =
        options.space_is_metaspace && spec_.normalizers.size() == 1 && spec_.stages.empty();
    for (const AddedToken& token : spec_.added()) {
      // A token that is matched but rejected would hide the tokens inside it.
      const bool hides = (token.special || token.single_word) &&
                         token.text.find_first_of(AddedToken::kBreaksAndTabs) != std::string::npos;
      is_simple = is_simple && !token.normalized && !hides;
      if (!token.is_breaks_and_tabs()) continue;
      is_simple = is_simple && !token.strips_left && !token.strips_right;
      has_breaks_and_tabs = true;
      cuts.add_piece(token.text);
    }
    spec_.has_tokens_within_chunks = has_breaks_and_tabs && is_simple;
    spec_.cutter = cuts.cutter();
  }

  void find_results(BpeOptions& options) const {
    const Vocabulary& vocabulary = spec_.vocabulary;
    if (vocabulary.has_shared_ids())
      refuse_component("BPE", "vocabulary with an id for two tokens");
    // Most files list the merges in the order of their results, which saves the lookup.
    const bool has_one_id_each = vocabulary.distinct_texts() == vocabulary.size();
    TokenId last = 0;
    std::string joined;
    for (MergeTable::Merge& merge : options.merges) {
      const std::string_view right = vocabulary.text(merge.right);
      joined.assign(vocabulary.text(merge.left))
          .append(right.substr(std::min(options.prefix.size(), right.size())));
      const auto is_result = [&](TokenId id) {
        return has_one_id_each && id < vocabulary.size() && vocabulary.text(id) == joined;
      };
      if (!is_result(last)) last = is_result(last + 1) ? last + 1 : id_of(joined);
      merge.result = last;
    }
  }

  // A SentencePiece-style pipeline ends by replacing each space with U+2581. This inverts that
  // step: U+2581 becomes a space, and the model treats a space as U+2581. Most text then needs no
  // rewriting.
  bool invert_metaspace() {
    if (!spec_.vocabulary.find(kMetaspace)) return false;
    const JsonTree* const splitter = splitters_.size() == 1 ? splitters_.data() : nullptr;
    const auto to_spaces = [] { return replace_matches(match_string(kMetaspace), " "); };
    if (splitter != nullptr && type_of(*splitter) == "Metaspace") {
      if ((*splitter)["split"].flag(true) || splitter->at("replacement").string() != kMetaspace) {
        return false;
      }
      add_metaspace_prefix(*splitter, " ", spec_);
      spec_.stages.push_back(Stage::rewriting(to_spaces()));
      splitters_.clear();
      return true;
    }

    const bool splits_at_spaces = splitter != nullptr && type_of(*splitter) == "Split" &&
                                  splitter->at("pattern")["String"].string_or("") == " " &&
                                  !(*splitter)["invert"].flag();
    const auto takes_spaces = [](const AddedToken& token) {
      return token.normalized && (token.strips_left || token.strips_right);
    };
    if (normalizers_.empty() || !is_replace(normalizers_.back(), " ", kMetaspace) ||
        !(splitters_.empty() || splits_at_spaces) ||
        std::any_of(spec_.added().begin(), spec_.added().end(), takes_spaces)) {
      return false;
    }
    normalizers_.pop_back();
    const bool prepends = !normalizers_.empty() && type_of(normalizers_.back()) == "Prepend" &&
                          normalizers_.back().at("prepend").string() == kMetaspace;
    if (prepends) normalizers_.pop_back();
    for (const JsonTree& step : std::exchange(normalizers_, {}))
      add_normalizer(step, unicode_, spec_);
    spec_.normalizers.push_back(to_spaces());
    if (prepends) spec_.normalizers.push_back(add_prefix(" "));
    splitters_.clear();
    return true;
  }

  void add_steps(bool model_takes_bytes) {
    for (const JsonTree& step : normalizers_) add_normalizer(step, unicode_, spec_);
    for (const JsonTree& step : splitters_) {
      add_pre_tokenizer(step, model_takes_bytes && &step == &splitters_.back(), unicode_, spec_);
    }
    spec_.place_cache();
  }

  // With prepend_scheme "first", the reference checks whether a piece starts at offset 0 of the
  // original text. This engine tracks no offsets, so it accepts only those earlier steps that leave
  // exactly the first piece at offset 0.
  void check_prepend_first() const {
    for (const JsonTree& splitter : splitters_) {
      if (type_of(splitter) != "Metaspace" || splitter["prepend_scheme"].text != "first") continue;
      const auto refuse = [](std::string_view earlier) {
        refuse_component("Metaspace", fmt::format("with prepend_scheme first after {}", earlier));
      };
      if (&splitter != &splitters_.front()) refuse(type_of(splitters_.front()));
      for (const JsonTree& step : normalizers_) {
        const std::string& type = type_of(step);
        const std::string& content = step["content"].text;
        const bool keeps_start =
            type.starts_with("NF") || type == "Lowercase" || type == "Precompiled" ||
            type == "Prepend" || (type == "Strip" && !step.at("strip_left").flag()) ||
            (type == "Replace" && &step == &normalizers_.back() &&
             (content == " " || content == splitter.at("replacement").string()));
        if (!keeps_start) refuse(type);
      }
      for (const AddedToken& token : spec_.added()) {
        if (token.normalized && !normalizers_.empty()) refuse("normalized added tokens");
      }
    }
  }

  // The reference assigns the ids in order and ignores the ids in the file.
  void read_added_tokens() {
    if (file_["added_tokens"].is_null()) return;
    const Vocabulary& vocabulary = spec_.vocabulary;
    auto next = static_cast<TokenId>(std::max(tables_.scores.size(), vocabulary.distinct_texts()));
    for (const JsonTree& entry : file_["added_tokens"].items()) {
      const std::string& text = entry.at("content").string();
      if (text.empty()) continue;
      const std::optional<TokenId> id = spec_.find(text);
      spec_.put_token({text, id ? *id : next++, entry.at("special").flag(),
                       entry.at("normalized").flag(), entry.at("single_word").flag(),
                       entry.at("lstrip").flag(), entry.at("rstrip").flag()});
    }
  }

  void read_post_processor() {
    for (const JsonTree& step : flatten(file_["post_processor"], "processors")) {
      const std::string& type = type_of(step);
      if (type == "TemplateProcessing") {
        read_template(step);
      } else if (type == "BertProcessing" || type == "RobertaProcessing") {
        const auto id_in = [&](const JsonTree& pair) {
          if (pair.items().size() != 2)
            throw MalformedFile("\"{}\" is not a token and an id", pair.key);
          return known_id(pair.items()[1]);
        };
        spec_.bos.push_back(id_in(step.at("cls")));
        spec_.eos = id_in(step.at("sep"));
      } else if (type != "ByteLevel") {
        refuse_component("post_processor", type);
      }
    }
  }

  void read_template(const JsonTree& step) {
    bool after_text = false;
    for (const JsonTree& piece : step.at("single").items()) {
      after_text = after_text || !piece["Sequence"].is_null() || !piece["seq"].is_null();
      // Version 1.0 names an entry of a table. Version 2.0 lists the ids in place.
      const JsonTree& named = piece["SpecialToken"];
      const JsonTree& ids = named.is_null()
                                ? piece["ids"]
                                : step.at("special_tokens").at(named.at("id").string()).at("ids");
      if (ids.is_null()) continue;
      for (const JsonTree& id : ids.items()) {
        if (!after_text) spec_.bos.push_back(known_id(id));
        if (after_text && !spec_.eos) spec_.eos = known_id(id);
      }
    }
  }

  // The decoder does not affect ids, so unknown decoders are ignored.
  void read_decoder() {
    DecoderOptions& decoder = spec_.decoder;
    for (const JsonTree& step : flatten(file_["decoder"], "decoders")) {
      const std::string& type = type_of(step);
      if (type == "ByteLevel") decoder.byte_level = true;
      if (type == "ByteFallback") decoder.byte_fallback = true;
      if (type == "Metaspace" || is_replace(step, kMetaspace, " ")) decoder.metaspace = true;
      if (type == "Metaspace" || type == "Strip") decoder.leading_space = true;
      if (type == "WordPiece") decoder.prefix = step.at("prefix").string();
    }
  }

  [[nodiscard]] TokenId id_of(std::string_view token) const {
    if (const auto id = spec_.vocabulary.find(token)) return *id;
    throw MalformedFile("it uses {}, which is not in the vocabulary", json_string(token));
  }

  [[nodiscard]] TokenId known_id(const JsonTree& value) const {
    if (value.count() < spec_.vocab_size()) return narrow<TokenId>(value.count());
    throw MalformedFile("\"{}\" is {}, which is not in the vocabulary", value.key, value.count());
  }

  TokenizerSpec& spec_;
  ModelTables& tables_;
  LoadSettings settings_;
  const JsonTree& file_;
  const JsonTree& model_;
  Components normalizers_;  // The steps not yet added to the spec.
  Components splitters_;
  TableSet unicode_ = TableSet::tokenizers_0;
};

}  // namespace

void read_tokenizer_json(const JsonTree& file, ModelTables& tables, LoadSettings settings,
                         TokenizerSpec& spec) {
  HuggingFaceReader(file, tables, settings, spec).read();
}

void read_hugging_face(std::string bytes, LoadSettings settings, TokenizerSpec& spec) {
  ModelTables tables{spec.vocabulary};
  const JsonTree file = parse_json_tree(std::move(bytes), &tables);
  read_tokenizer_json(file, tables, settings, spec);
}

}  // namespace tokenmill
