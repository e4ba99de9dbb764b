#include "commands/inspect.hpp"

#include <iostream>
#include <sstream>

#include "commands/inspect/export_view.hpp"
#include "commands/inspect/inspected.hpp"
#include "commands/inspect/search.hpp"
#include "core/machine.hpp"
#include "core/utf8.hpp"
#include "dataset/permutation.hpp"
#include "export/trace/manifest.hpp"
#include "options/option_rows.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

std::string show_document(const Inspected& dataset, uint64_t number, bool json) {
  return json ? to_json_text(dataset.json_of(number)) + '\n'
              : fmt::format("Document {}: {}", number, dataset.describe(number));
}

std::string show_match(const Inspected& dataset, uint64_t number, std::string_view sought) {
  constexpr size_t kAround = 60;
  const Document document = dataset.read(number);
  const std::string text = dataset.tokenizer->decode(document.ids, true);
  const size_t found = text.find(trimmed(sought));
  const size_t at = found == text.npos ? 0 : found;
  const size_t begin = character_start(text, saturating_sub(at, kAround));
  const size_t end = character_start(text, at + sought.size() + kAround);
  std::string shown = text.substr(begin, end - begin);
  std::ranges::replace(shown, '\n', ' ');
  return fmt::format("Document {}, from {}, position {}\n  {}{}{}\n", number,
                     printable(document.origin.path), document.origin.position,
                     begin > 0 ? "..." : "", printable(shown), end < text.size() ? "..." : "");
}

std::string show_random(const InspectOptions& options) {
  const Inspected dataset(options.folder);
  const Permutation order(dataset.index.documents(), options.seed.value_or(random_token()));
  std::string text;
  for (uint64_t i = 0; i < std::min(options.random, dataset.index.documents()); ++i)
    text += (i > 0 && !options.json ? "\n" : "") + show_document(dataset, order[i], options.json);
  return text;
}

std::string search(const Context& context, const InspectOptions& options) {
  std::optional<Inspected> dataset;
  context.world.together([&] {
    if (!try_stat_file(Layout(options.folder).index()) && find_manifest(options.folder))
      throw Error("{} is an export; give --search one of its datasets", options.folder.string());
    dataset.emplace(options.folder);
  });
  const std::vector<uint64_t> found =
      find_documents(context, dataset->layout, dataset->index, *dataset->tokenizer, options.sought,
                     options.limit + 1);
  std::string text;
  context.world.on_leader([&] {
    for (const uint64_t number : std::span(found).first(std::min(found.size(), options.limit)))
      text += options.json ? show_document(*dataset, number, true)
                           : show_match(*dataset, number, options.sought);
    if (found.empty())
      context.console.message("no document has that text, in this case and spacing");
    if (found.size() > options.limit)
      context.console.message("more documents have that text; raise --limit to see them");
  });
  return text;
}

// Each line is answered at once, so another program can keep this one running and ask in turn.
void decode_lines(const fs::path& folder) {
  const Inspected dataset(folder);
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<TokenId> ids;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      const std::optional<uint64_t> id = parse_count(word);
      if (!id) throw Error("\"{}\" is no id; give --decode numbers with spaces between them", word);
      ids.push_back(narrow<TokenId>(*id));
    }
    std::cout << to_json_text({{"text", dataset.tokenizer->decode(ids)},
                               {"with_special_tokens", dataset.tokenizer->decode(ids, true)}})
              << '\n'
              << std::flush;
  }
}

const OptionRows<InspectOptions>& inspect_rows() {
  using Value = const OptionValue&;
  using Out = InspectOptions&;
  constexpr uint64_t kMaxShown = 100'000;
  static const OptionRows<InspectOptions> rows{
      {{.name = "document",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "decode document N, counted from 0, and name its origin; in an export, sequence N",
        .effect = Effect::none},
       [](Value value, Out out) { out.document = value.count(); }},
      {{.name = "token",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "in an export: do the same for the sequence that has token N",
        .effect = Effect::none},
       [](Value value, Out out) { out.token = value.count(); }},
      {{.name = "random",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "do the same for N random documents",
        .effect = Effect::none},
       [](Value value, Out out) { out.random = value.count(1, kMaxShown); }},
      {{.name = "seed",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "for --random (default: another each time)",
        .effect = Effect::none},
       [](Value value, Out out) { out.seed = value.count(); }},
      {{.name = "search",
        .placeholder = "TEXT",
        .help = "list the documents that contain this text",
        .effect = Effect::none},
       [](Value value, Out out) { out.sought = value.utf8(); }},
      {{.name = "limit",
        .type = ValueType::count,
        .placeholder = "N",
        .help = "for --search: the most documents to list",
        .default_value = "10",
        .effect = Effect::none},
       [](Value value, Out out) { out.limit = value.count(1, kMaxShown); }},
      {{.name = "decode",
        .type = ValueType::flag,
        .help = "decode each line of ids on standard input, and print a line of JSON for it",
        .effect = Effect::none},
       [](Value value, Out out) { out.decodes = value.is_on(); }},
  };
  return rows;
}

Invocation prepare_inspect(OptionValues& values) {
  constexpr std::array<std::string_view, 5> kModes{"document", "token", "random", "search",
                                                   "decode"};
  for (size_t i = 0; i < kModes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) values.keep_one_of(kModes[j], kModes[i]);
  }
  for (const auto& [name, mode] :
       {std::pair{"seed", "random"}, {"limit", "search"}, {"ranks", "search"}}) {
    if (values.is_given(name) && !values.is_given(mode))
      throw UsageError("--{} has no effect without --{}", name, mode);
  }
  InspectOptions options{only_folder("inspect", values), values.is_on("json")};
  store_values(inspect_rows(), values, options);
  if (options.sought.empty())
    return on_leader([options](Console& /*console*/) { return inspect(options); });
  return {[options](const Context& context) { return search(context, options); },
          read_ranks(values)};
}

}  // namespace

std::string inspect(const InspectOptions& options) {
  if (!options.decodes && !try_stat_file(Layout(options.folder).index())) {
    if (const auto manifest = find_manifest(options.folder))
      return inspect_export(*manifest, options);
  }
  if (options.token)
    throw Error("--token needs an export with its trace, and {} is not one",
                options.folder.string());
  if (options.document)
    return show_document(Inspected(options.folder), *options.document, options.json);
  if (options.random > 0) return show_random(options);
  if (options.decodes) {
    decode_lines(options.folder);
    return "";
  }
  const Layout layout(options.folder);
  const Index index = read_index(layout);
  return options.json ? report_json(index, read_report(layout))
                      : summarize(layout, index, read_report(layout));
}

Command inspect_command() {
  return {"inspect", "DIR",
          "Show or search a dataset's documents, or trace an export's sequences to them.",
          join_tables({table_of(inspect_rows()), {json_option(), ranks_option()}}),
          prepare_inspect};
}

}  // namespace tokenmill
