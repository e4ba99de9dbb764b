#include "cli/command_line.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "cli/chat_flags.hpp"
#include "cli/settings.hpp"
#include "core/utf8.hpp"
#include "tokenizer/trainer.hpp"

namespace tokenmill {
namespace {

// Any other backslash is itself.
std::string unescaped(std::string_view text) {
  constexpr std::string_view kLetters = "ntrf\\";
  constexpr std::string_view kMeanings = "\n\t\r\f\\";
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t escape = text[i] == '\\' && i + 1 < text.size() ? kLetters.find(text[i + 1])
                                                                 : std::string_view::npos;
    result += escape == std::string_view::npos ? text[i] : kMeanings[escape];
    if (escape != std::string_view::npos) ++i;
  }
  return result;
}

bool chooses_second(const Settings& settings, std::string_view flag, std::string_view first,
                    std::string_view second) {
  return settings.choice(flag, std::array{first, second}) == 1;
}

TextPattern text_pattern(Settings& settings) {
  settings.keep_one_of("field", "text-pattern");
  if (const auto field = settings.text("field")) {
    if (!is_valid_utf8(*field)) settings.refuse("field", "UTF-8");
    return {{*field}, {}};
  }
  const auto written = settings.text("text-pattern");
  if (!written) return {};
  const auto pattern = TextPattern::parse(unescaped(*written));
  if (!pattern || !is_valid_utf8(*written)) {
    settings.refuse(
        "text-pattern",
        "text with fields in braces, such as '{title}: {body}', and {{ or }} for a brace");
  }
  return *pattern;
}

TableOptions table_options(const Settings& settings) {
  TableOptions options;
  if (const auto written = settings.text("delimiter")) {
    const std::string delimiter = *written == "tab" ? "\t" : unescaped(*written);
    if (delimiter.size() != 1 || !is_valid_utf8(delimiter) ||
        delimiter.find_first_of("\"\r\n") == 0) {
      settings.refuse("delimiter", R"(one ASCII character, such as ';' or '\t')");
    }
    options.delimiter = delimiter[0];
  }
  if (settings.text("header")) options.has_header = settings.is_on("header");
  options.quoting = !chooses_second(settings, "quoting", "csv", "none");
  return options;
}

std::string encoding(const Settings& settings) {
  std::string name = settings.text("encoding").value_or("UTF-8");
  for (char& letter : name)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (name == "UTF-8" || name == "UTF8") return "";
  if (!is_known_encoding(name)) settings.refuse("encoding", "a name that iconv --list shows");
  return name;
}

LengthLimit length_limit(const Settings& settings) {
  LengthLimit limit;
  if (const auto most = settings.count("max-length", 2, INT32_MAX))
    limit.max = narrow<uint32_t>(*most);
  if (const auto overlong = settings.choice("overlong", kOverlongNames)) {
    if (!limit.max) throw UsageError("--overlong needs a length; give --max-length too");
    limit.overlong = static_cast<Overlong>(*overlong);
  }
  return limit;
}

ReadOptions read_options(Settings& settings) {
  constexpr size_t kLongestSeparator = 1024;
  ReadOptions options;
  settings.keep_one_of("document", "separator");
  if (const auto format = settings.choice("format", kFormatNames)) {
    options.format = static_cast<Format>(*format);
  }
  if (const auto unit = settings.choice("document", std::span(kUnitNames).first(3))) {
    options.unit = static_cast<DocumentUnit>(*unit);
  }
  if (const auto separator = settings.text("separator")) {
    if (!is_valid_utf8(*separator) || separator->size() > kLongestSeparator) {
      settings.refuse("separator", "up to 1,024 bytes of UTF-8");
    }
    options.unit = DocumentUnit::separated;
    options.separator = unescaped(*separator);
  }
  options.text = text_pattern(settings);
  options.table = table_options(settings);
  options.encoding = encoding(settings);
  options.replace_invalid = chooses_second(settings, "invalid-utf8", "reject", "replace");
  options.salvage = chooses_second(settings, "damaged-files", "fail", "salvage");
  options.cut_text_at = settings.size("cut-text-at").value_or(options.cut_text_at);
  options.max_record_size = settings.size("max-record-size").value_or(options.max_record_size);
  if (options.max_record_size > 2 * kGiB) settings.refuse("max-record-size", "at most 2G");
  return options;
}

CorpusOptions corpus_options(const Command& command, Settings& settings) {
  if (settings.operands().empty()) {
    throw UsageError("no INPUT is given; usage: tokenmill {} {}", command.name, command.synopsis);
  }
  return {settings.operands(), read_options(settings),
          chooses_second(settings, "bad-records", "fail", "skip"), settings.size("memory-limit")};
}

TokenizerOptions tokenizer_options(const Settings& settings) {
  TokenizerOptions options;
  options.parse_special = settings.choice("special-tokens", kSpecialTokenNames) == 1;
  options.added_tokens = settings.texts("add-token");
  for (const std::string& token : options.added_tokens) {
    if (token.empty() || !is_valid_utf8(token)) {
      throw UsageError("--add-token takes some UTF-8 text, not \"{}\"", token);
    }
  }
  options.tiktoken_pattern = settings.text("tiktoken-pattern").value_or("");
  if (!is_valid_utf8(options.tiktoken_pattern)) settings.refuse("tiktoken-pattern", "UTF-8");
  options.ru_transformers = settings.choice("prepare-text", kPreparationNames) == 1;
  if (const auto version = settings.text("sentencepiece-version")) {
    const auto scoring = scoring_of_version(*version);
    if (!scoring) settings.refuse("sentencepiece-version", "a version such as 0.2.1");
    options.unigram_scoring = *scoring;
  }
  return options;
}

void choose_encoder(const Settings& settings, ConvertOptions& options) {
  const std::array<std::string_view, 6> names{name_of(Kernel::portable),
                                              name_of(Kernel::avx2),
                                              name_of(Kernel::avx512),
                                              "plain",
                                              "library",
                                              "auto"};
  const size_t chosen = settings.choice("encoder", names).value_or(names.size() - 1);
  options.encoder.plain = names[chosen] == "plain";
  options.tokenizing.use_library = names[chosen] == "library";
  if (chosen <= static_cast<size_t>(Kernel::avx512)) {
    options.encoder.kernel = static_cast<Kernel>(chosen);
  }
}

uint64_t local_ranks(const Settings& settings) {
  return settings.count("ranks", 1, 4096).value_or(1);
}

ConvertOptions convert_options(const Command& command, Settings& settings) {
  ConvertOptions options;
  options.corpus = corpus_options(command, settings);
  options.tokenizer = settings.required("tokenizer");
  options.output = command.name == "convert" ? settings.required("output")
                                             : settings.text("output").value_or("");
  options.bos = settings.text("bos").value_or(options.bos);
  options.eos = settings.text("eos").value_or(options.eos);
  options.limit = length_limit(settings);
  options.part_size = settings.size("part-size");
  options.tokenizing = tokenizer_options(settings);
  choose_encoder(settings, options);
  read_chat_flags(settings, options);
  options.compression =
      static_cast<Compression>(settings.choice("compression", kCompressionNames).value_or(0));
  options.overwrite = settings.is_on("overwrite");
  return options;
}

fs::path only_folder(const Command& command, const Settings& settings) {
  if (settings.operands().size() != 1) {
    throw UsageError("{0} takes one folder; usage: tokenmill {0} DIR", command.name);
  }
  return settings.operands().front();
}

Invocation inspect_invocation(const Command& command, const Settings& settings) {
  return {InspectOptions{only_folder(command, settings), settings.is_on("json"),
                         settings.count("document", 0)}};
}

Invocation verify_invocation(const Command& command, const Settings& settings) {
  const auto sample = settings.count("sample", 1, UINT32_MAX);
  return {VerifyOptions{only_folder(command, settings), settings.size("memory-limit"),
                        settings.is_on("against-input") || sample, sample},
          local_ranks(settings)};
}

Invocation merge_invocation(const Command& command, const Settings& settings) {
  const std::vector<std::string>& folders = settings.operands();
  if (folders.empty())
    throw UsageError("no DIR is given; usage: tokenmill merge {}", command.synopsis);
  return {MergeOptions{
      {folders.begin(), folders.end()}, settings.required("output"), settings.is_on("overwrite")}};
}

double validation_share(const Settings& settings) {
  const std::string written = settings.text("validation-share").value_or("0.01");
  char* end = nullptr;
  const double share = std::strtod(written.c_str(), &end);
  const bool is_share = *end == '\0' && share > 0 && share < 1;
  if (!is_share) settings.refuse("validation-share", "a number between 0 and 1");
  return share;
}

Invocation export_invocation(const Command& command, const Settings& settings) {
  ExportOptions options;
  options.folder = only_folder(command, settings);
  if (settings.required("to") == "llama-factory") {
    throw UsageError("that export is in the Python package; run python -m tokenmill export");
  }
  options.format = static_cast<ExportFormat>(settings.choice("to", kExportNames).value());
  options.output = settings.required("output");
  if (options.format == ExportFormat::megatron && !options.output.has_filename()) {
    settings.refuse("output", "what comes before .bin and .idx, such as data/train");
  }
  if (const auto side = settings.choice("split", kSideNames)) {
    options.choice.side = static_cast<Side>(*side);
  } else if (settings.is_given("validation-share")) {
    throw UsageError("--validation-share needs a side; give --split train or --split validation");
  }
  options.choice.validation_share = validation_share(settings);
  options.choice.is_shuffled = settings.is_on("shuffle");
  options.choice.seed = settings.count("seed", 0).value_or(0);
  options.file_size = settings.size("file-size").value_or(options.file_size);
  options.memory_limit = settings.size("memory-limit");
  options.overwrite = settings.is_on("overwrite");
  return {options, local_ranks(settings)};
}

Invocation train_invocation(const Command& command, Settings& settings) {
  TrainOptions options;
  options.corpus = corpus_options(command, settings);
  static_cast<void>(settings.required("vocab-size"));
  options.vocab_size = settings.count("vocab-size", Trainer::kReservedPieces + 1, 900'000).value();
  options.output = settings.required("output");
  options.sample_size = settings.size("sample-size").value_or(options.sample_size);
  options.overwrite = settings.is_on("overwrite");
  return {options};
}

}  // namespace

Invocation parse_command_line(std::span<const std::string> arguments) {
  if (arguments.empty()) throw UsageError("no command is given; see tokenmill --help");
  const std::string& name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") return {ShowText{general_help()}};
  if (name == "--version") {
    return {ShowText{fmt::format("tokenmill {}\n", TOKENMILL_VERSION)}};
  }
  const auto command = std::find_if(commands().begin(), commands().end(),
                                    [&](const Command& c) { return c.name == name; });
  if (command == commands().end())
    throw UsageError("no command \"{}\"; see tokenmill --help", name);

  Settings settings(*command, arguments.subspan(1));
  if (settings.is_on("help")) return {ShowText{command->help()}};
  if (name == "convert") return {convert_options(*command, settings), local_ranks(settings)};
  if (name == "estimate")
    return {EstimateOptions{convert_options(*command, settings), local_ranks(settings),
                            settings.is_on("json")}};
  if (name == "export") return export_invocation(*command, settings);
  if (name == "inspect") return inspect_invocation(*command, settings);
  if (name == "verify") return verify_invocation(*command, settings);
  if (name == "merge") return merge_invocation(*command, settings);
  return train_invocation(*command, settings);
}

}  // namespace tokenmill
