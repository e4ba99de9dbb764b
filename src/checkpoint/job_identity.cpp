#include "tokenmill/checkpoint/job_identity.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tokenmill/core/hash.hpp"
#include "tokenmill/core/utf8.hpp"

namespace tokenmill {
namespace {

using Json = nlohmann::ordered_json;

Json id_or_none(std::optional<TokenId> id) { return id ? Json(*id) : Json("none"); }

// Each key but the first is the name of a flag.
std::string describe_options(const Tokenizing& tokenizing, const ReadOptions& reading) {
  const auto& [model_hash, tokenizer, bos, eos, limit] = tokenizing;
  const TableOptions& table = reading.table;
  const Json options{
      {"tokenizer_xxh3", format_hash(model_hash)},
      {"format", reading.format ? kFormatNames[static_cast<size_t>(*reading.format)] : "auto"},
      {"field",
       reading.text.is_one_field() ? Json(reading.text.fields[0]) : Json(reading.text.fields)},
      {"text-pattern", reading.text.between},
      {"delimiter", table.delimiter ? std::string(1, *table.delimiter) : "auto"},
      {"header", !table.has_header ? "auto" : (*table.has_header ? "yes" : "no")},
      {"quoting", table.quoting ? "csv" : "none"},
      {"encoding", reading.encoding.empty() ? "UTF-8" : reading.encoding},
      {"invalid-utf8", reading.replace_invalid ? "replace" : "reject"},
      {"separator", reading.separator},
      {"document", kUnitNames[static_cast<size_t>(reading.unit)]},
      {"cut-text-at", reading.cut_text_at},
      {"max-record-size", reading.max_record_size},
      {"max-length", id_or_none(limit.most)},
      {"overlong", kOverlongNames[static_cast<size_t>(limit.overlong)]},
      {"bos", id_or_none(bos)},
      {"eos", id_or_none(eos)},
      {"special-tokens", kSpecialTokenNames[tokenizer.parse_special ? 1 : 0]},
      {"add-token", tokenizer.added_tokens},
      {"tiktoken-pattern", tokenizer.tiktoken_pattern},
      {"prepare-text", kPreparationNames[tokenizer.ru_transformers ? 1 : 0]},
      {"sentencepiece-version",
       kUnigramScoringNames[static_cast<size_t>(tokenizer.unigram_scoring)]},
  };
  return options.dump();
}

std::string option_difference(const std::string& saved_line, const std::string& current_line) {
  const Json saved = Json::parse(saved_line, nullptr, false);
  const Json current = Json::parse(current_line);
  for (const auto& [key, value] : current.items()) {
    if (!saved.contains(key)) break;
    if (saved[key] == value) continue;
    if (key == "tokenizer_xxh3") return "was made with another tokenizer";
    return fmt::format("was made with --{} {}, not {}", key, saved[key].dump(), value.dump());
  }
  return "has a job.jsonl that is damaged or of another version";
}

}  // namespace

TokenizerOptions tokenizer_options_in(const std::string& options_json) {
  TokenizerOptions options;
  try {
    const Json saved = Json::parse(options_json);
    options.parse_special = saved.value("special-tokens", "") == kSpecialTokenNames[1];
    options.added_tokens = saved.value("add-token", options.added_tokens);
    options.tiktoken_pattern = saved.value("tiktoken-pattern", "");
    options.ru_transformers = saved.value("prepare-text", "") == kPreparationNames[1];
    options.unigram_scoring = scoring_of_version(saved.value("sentencepiece-version", ""))
                                  .value_or(options.unigram_scoring);
  } catch (const Json::exception&) {
    throw Error("the options saved in the dataset's index are damaged; convert it again");
  }
  return options;
}

JobIdentity::JobIdentity(const Tokenizing& tokenizing, const ReadOptions& reading,
                         const InputList& inputs)
    : inputs_(inputs),
      current_folder_(fs::current_path()),
      options_json_(describe_options(tokenizing, reading)) {
  std::string shared = absolute_path(0);
  for (uint64_t input = 1; input < inputs.size(); ++input) {
    const std::string path = absolute_path(input);
    shared.erase(std::mismatch(shared.begin(), shared.end(), path.begin(), path.end()).first,
                 shared.end());
  }
  shared_prefix_ = shared.rfind('/') + 1;

  Hasher hasher;
  hasher.add(options_json_);
  for (uint64_t input = 0; input < inputs.size(); ++input) hasher.add(input_line(input));
  fingerprint_ = hasher.value();
}

std::string JobIdentity::absolute_path(uint64_t input) const {
  return (current_folder_ / inputs_.path(input)).lexically_normal().string();
}

std::string JobIdentity::input_line(uint64_t input) const {
  return json_string(absolute_path(input).substr(shared_prefix_));
}

void JobIdentity::save(const fs::path& path) const {
  PendingFile file(path);
  std::string lines = options_json_ + '\n';
  for (uint64_t input = 0; input < inputs_.size(); ++input) {
    lines += input_line(input) + '\n';
    if (lines.size() >= 64 * kKiB) file.append(std::exchange(lines, {}));
  }
  file.append(lines);
  file.commit();
}

bool JobIdentity::is_saved_at(const fs::path& path) {
  constexpr std::string_view kOpening = R"({"tokenizer_xxh3":")";
  std::string opening(kOpening.size(), '\0');
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && File::open(path).read_at(0, opening) > 0 &&
         opening == kOpening;
}

std::optional<std::string> JobIdentity::difference_from(const fs::path& path) const {
  std::ifstream saved(path);
  if (!saved) throw_file_error("read", path, errno);
  std::string line;
  std::getline(saved, line);
  if (line != options_json_) return option_difference(line, options_json_);
  for (uint64_t input = 0; input < inputs_.size(); ++input) {
    if (!std::getline(saved, line)) return "was made without the input " + input_line(input);
    if (line != input_line(input)) {
      return fmt::format("was made with {} as input {}, not {}", line, input + 1,
                         input_line(input));
    }
  }
  if (std::getline(saved, line)) return "was made with one more input, " + line;
  return {};
}

}  // namespace tokenmill
