// A folder of JSON Lines: each document's decoded text without BOS and EOS, and its kept fields.

#include <fmt/ranges.h>

#include <algorithm>

#include "core/utf8.hpp"
#include "document/streaming_sink.hpp"
#include "export/folder_export.hpp"
#include "pipeline/saved_tokenizer.hpp"
#include "report/report.hpp"
#include "storage/buffered_file.hpp"

namespace tokenmill {
namespace {

class JsonLinesWriter final : public PieceWriter {
 public:
  JsonLinesWriter(const ExportJob& job, const Tokenizer& tokenizer,
                  std::span<const std::string> keys, const std::string& stem)
      : sources_(job.sources), tokenizer_(tokenizer), keys_(keys), file_(stem + ".jsonl") {}

  void begin_document(uint64_t number) override { index_ = &sources_.source_of(number).index; }
  void add_ids(std::string_view ids) override { append_ids(ids, sources_.id_bytes(), ids_); }

  void add_fields(std::span<const KeptValue> values) override {
    for (size_t i = 0; i < values.size(); ++i)
      fields_.append(1, ',')
          .append(json_string(keys_[i]))
          .append(1, ':')
          .append(values[i].to_json());
  }

  void end_document(uint64_t /*tokens*/) override {
    std::span<const TokenId> ids = ids_;
    if (!ids.empty() && ids.back() == index_->eos_id) ids = ids.first(ids.size() - 1);
    if (!ids.empty() && ids.front() == index_->bos_id) ids = ids.subspan(1);
    std::string line = R"({"text":)";
    append_json_string(tokenizer_.decode(ids, true), JsonEscapes::python, line);
    file_.add(line.append(fields_).append("}\n"));
    ids_.clear();
    fields_.clear();
  }

  void commit() override { file_.commit(); }

 private:
  const ExportSources& sources_;
  const Tokenizer& tokenizer_;
  std::span<const std::string> keys_;
  BufferedFile file_;
  const Index* index_ = nullptr;
  std::vector<TokenId> ids_;
  std::string fields_;
};

class IdCollector final : public StreamingSink {
 public:
  using StreamingSink::StreamingSink;
  void add_masked(const MaskedDocument& /*document*/) override {}

  std::vector<TokenId> collected;

 private:
  void add_text(std::string_view stored) override { append_ids(stored, id_bytes(), collected); }
  void end_text() override {}
};

// What does not survive encoding and decoding.
std::vector<std::string_view> losses_of(const Tokenizer& tokenizer) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kProbes{
      {{"case", "Some Words"},
       {"white space", " a  b\tc\n\n    d \r\n"},
       {"spacing of punctuation", "a.b , (c) it's"},
       {"accents", "caf\u00e9 \u00fcber"},
       {"Unicode forms", "e\u0301 \uFB01 \uFF21"},
       {"rare characters", "\U0001F600 \u9F98 \u0F40"}}};
  const std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
  std::vector<std::string_view> losses;
  for (const auto& [name, text] : kProbes) {
    IdCollector sink(tokenizer.vocab_size());
    encoder->encode(text, sink.ids(), kMiB);
    sink.end_document();
    if (tokenizer.decode(sink.collected, true) != text) losses.push_back(name);
  }
  return losses;
}

void warn_of_lost_text(const ExportJob& job, const Tokenizer& tokenizer) {
  if (const std::vector<std::string_view> losses = losses_of(tokenizer); !losses.empty()) {
    job.tell(
        fmt::format("warning: the tokenizer loses text, so the export may differ from the source "
                    "in its {}",
                    fmt::join(losses, ", ")));
  }
  for (const ExportSource& source : job.sources.all()) {
    const Tally tally = read_report(source.layout).value_or(Report()).tally;
    const std::string folder = source.layout.folder();
    if (tally.unknown_tokens > 0) {
      job.tell(fmt::format("warning: {} has {}, whose text is lost", folder,
                           format_count(tally.unknown_tokens, "unknown token")));
    }
    if (tally.records_split + tally.records_truncated == 0) continue;
    job.tell(
        fmt::format("warning: {} has records that --max-length cut; a character that lay across "
                    "a cut becomes U+FFFD",
                    folder));
  }
}

}  // namespace

std::string export_jsonl(ExportJob& job) {
  // The ids, and the text as it is decoded and as JSON, for tokens of up to 20 bytes on average.
  constexpr uint64_t kMemoryPerToken = 96;
  const std::vector<std::string> keys = column_names(job, {"text"});
  const ExportSource& widest = job.sources.widest();
  std::unique_ptr<Tokenizer> tokenizer;
  const auto prepare = [&](std::span<const Amount> /*pieces*/) {
    uint64_t to_load = 0;
    job.world.together(
        [&] { to_load = saved_tokenizer_source(widest.layout, widest.index).memory_to_load(); });
    job.reserve_memory(to_load + EncoderOptions::kMinCache +
                       kMemoryPerToken * job.longest_document() + 12 * job.fields.most_bytes);
    job.world.together([&] { tokenizer = load_saved_tokenizer(widest.layout, widest.index); });
    job.world.on_leader([&] { warn_of_lost_text(job, *tokenizer); });
  };
  return export_folder(job, {.extension = ".jsonl",
                             .prepare = prepare,
                             .open = [&](const std::string& stem, Amount /*amount*/) {
                               return std::make_unique<JsonLinesWriter>(job, *tokenizer, keys,
                                                                        stem);
                             }});
}

}  // namespace tokenmill
