#include "commands/verify/input_check.hpp"

#include <algorithm>
#include <utility>

#include "checkpoint/input_names.hpp"
#include "checkpoint/job_options.hpp"
#include "commands/verify/digest_sink.hpp"
#include "core/member_path.hpp"
#include "dataset/column_reader.hpp"
#include "dataset/removals.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/remote_use.hpp"
#include "pipeline/saved_options.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// The plain path is slow, so long documents are fewer.
uint64_t default_sample(const Index& index) {
  constexpr uint64_t kTokens = 4'000'000;
  const uint64_t length = divide_up(index.tokens(), index.documents());
  return std::clamp<uint64_t>(kTokens / length, 8, 2000);
}

std::optional<std::string> look_for(const ShardSource& source, std::string_view path) {
  for (const fs::path& folder : {source.working_folder(), fs::current_path()}) {
    std::string place = is_url_text(path) ? std::string(path) : (folder / path).string();
    if (try_stat_file(place)) return place;
  }
  return {};
}

[[noreturn]] void throw_input_gone(std::string_view path) {
  if (is_web_url(path)) {
    throw Error(
        "the input {} is not found, or needs the password or query of its URL, which a dataset "
        "does not keep; leave out --against-input",
        path);
  }
  throw Error("the input {} is not found; {}, or leave out --against-input", path,
              path.starts_with('/') || is_url_text(path) ? "put it back"
                                                         : "verify from a folder that has it");
}

std::string find_input(const ShardSource& source, std::string_view path) {
  const std::optional<std::string> found = look_for(source, path);
  if (!found) throw_input_gone(path);
  return *found;
}

// The part of an origin's path that is a file. The rest names a member.
std::string_view file_in(const ShardSource& source, std::string_view path) {
  const std::vector<std::string_view> files = files_named_by(path);
  for (size_t i = 1; i < files.size(); ++i) {
    if (source.is_input(files[i])) return files[i];
  }
  return path;
}

// Of a document that `curate` may have cut: the ids that must lie somewhere in its record.
std::string ids_before_eos(const ShardReader& shard, uint64_t document, const Index& index) {
  std::vector<TokenId> ids = shard.document(document).ids;
  if (ids.size() > 1 && ids.back() == index.eos_id) ids.pop_back();
  const size_t id_bytes = id_bytes_for(index.vocab_size);
  std::string stored;
  for (const TokenId& id : ids) stored += bytes_of(std::span(&id, 1)).substr(0, id_bytes);
  return stored;
}

// --overwrite on a merged dataset would replace all of it by one conversion.
std::string advice_for(const Index& index, size_t shard, bool has_other_rules) {
  const char* cause =
      has_other_rules
          ? "another version of tokenmill made it, and if that or the file's content is the cause"
          : "if that file has changed";
  if (is_curated(index.job))
    return fmt::format("{}, convert it again, and then repeat the curation", cause);
  if (!is_merged(index.job)) return fmt::format("{}, convert it again with --overwrite", cause);
  return fmt::format("{}, convert {} again, and then repeat the merge", cause,
                     index.shard_sources.empty() ? "the dataset that was made from it"
                                                 : index.shard_sources[shard]);
}

}  // namespace

InputCheck::InputCheck(const Layout& layout, const Index& index, std::optional<uint64_t> sample,
                       MemoryBudget budget)
    : layout_(layout),
      index_(index),
      sample_(std::min(sample.value_or(default_sample(index)), index.documents())),
      budget_(budget) {
  const SavedOptions saved = read_saved_tokenizing(index.job);
  const TokenizerSource source = TokenizerSource::find(layout.tokenizer(), saved.tokenizer_rules());
  budget_.charge(EncoderOptions::kMinCache + Encoder::kFixedMemory);  // The second encoder.
  budget.charge(source.memory_to_load());
  budget.check("verifying against the input");

  const uint64_t before = resident_memory();
  tokenizer_ = std::make_unique<Tokenizer>(source, saved.tokenizing);
  trim_heap();
  budget_.charge(saturating_sub(resident_memory(), before));
  EncoderOptions options;
  tuned_ = tokenizer_->make_encoder(options);
  options.plain = true;
  plain_ = tokenizer_->make_encoder(options);
}

uint64_t InputCheck::sampled(uint64_t step) const {
  const uint64_t last = index_.documents() - 1;
  const uint64_t steps = std::max<uint64_t>(sample_ - 1, 1);
  return last / steps * step + last % steps * step / steps;
}

void InputCheck::check_shard(size_t number) {
  const uint64_t first = index_.document_starts[number];
  const auto is_due = [&](uint64_t end) { return step_ < sample_ && sampled(step_) < end; };
  while (is_due(first)) ++step_;
  if (!is_due(index_.document_starts[number + 1])) return;

  const fs::path path = layout_.shard(index_.shard_begin(number));
  const ShardReader shard(path);
  const ShardSource source(shard);
  for (; is_due(index_.document_starts[number + 1]); ++step_) {
    const uint64_t document = sampled(step_) - first;
    const Origin origin = shard.origin(document);
    try {
      const std::string_view file = file_in(source, origin.path);
      open(shard, source, std::string(file));
      const std::string member =
          origin.path.substr(std::min(file.size() + kBeforeMember.size(), origin.path.size()));
      const fs::path media = source.media_folder();
      rules_.media_folder = media.empty() ? "" : find_input(source, media.native());
      bool is_same = is_as_input(shard, document, find_record(member, origin.position));
      while (!is_same && last_ != nullptr &&
             (last_ = reader_->next()) != nullptr) {  // Members may share a name.
        is_same = is_as_input(shard, document, find_record(member, origin.position));
      }
      if (is_same) continue;
    } catch (const MemoryShortage& shortage) {
      budget_.refuse(shortage.what(), MemoryShares::spare_for(shortage.needed()));
    }
    throw Error(
        "document {} in {} is not what {} gives now; {}", first + document, path.string(),
        has_inner_origins() ? fmt::format("{}, position {}", origin.path, origin.position)
                            : input_.describe({0, origin.position}),
        advice_for(index_, number, has_other_rules(shard.rules_revision(), source.options_json())));
  }
}

void InputCheck::open(const ShardReader& shard, const ShardSource& source,
                      const std::string& path) {
  const std::string named = (source.working_folder() / path).string();
  if (reader_ && named_ == named && options_json_ == source.options_json()) return;
  const std::string found = find_input(source, path);
  reader_.reset();
  named_ = named;
  last_ = nullptr;
  if (is_url_text(found) && !is_url(layout_.folder()) && !std::exchange(has_remote_input_, true)) {
    charge_for_urls(budget_, std::array{fs::path(found)});
    budget_.check("verifying against the input");
  }
  options_json_ = source.options_json();
  const SavedOptions saved = read_saved_options(options_json_);
  rules_ = saved.rules;
  rules_.selection = {};  // The documents have passed it, by the rules of the version that ran.
  rules_.selection.kept_fields = saved.rules.selection.kept_fields;
  memory_ = MemoryShares::of(saturating_sub(budget_.spare(), rules_.fixed_memory())).records;
  ReadOptions reading = saved.reading;
  reading.extra_fields = rules_.selection.extra_fields();
  reading.salvage = true;  // As the conversion may have been. Lost records still show.
  input_ = list_inputs({&found, 1}, {}, kMiB);
  input_.use_whole_path_as_name(0);  // --include may have matched any part of it.
  if (shard.has(kInputNamesArray)) {
    for (const InputName& name : shard.rows<InputName>(kInputNamesArray)) {
      if (name.path_hash == hash_bytes(path))
        input_.restore_name(0, name.length, name.is_from_folder != 0);
    }
  }
  probe_inputs(input_, 0, 1, reading, memory_);
  input_.lay_out();
  reader_.emplace(input_, reading, memory_);
}

bool InputCheck::has_inner_origins() const {
  const InputFormat* const format = kInputFormats.at(input_.shape(0).format);
  return format->is_archive || format == &kArrowFormat;
}

// An inner origin does not tell a position, so the search goes on from the last record found.
const Record* InputCheck::find_record(const std::string& member, uint64_t offset) {
  if (!has_inner_origins()) {
    reader_->open({{0, offset}, {0, offset + 1}});
    return reader_->next();
  }
  const auto is_wanted = [&] {
    return last_->inner != nullptr && last_->inner->member() == member &&
           last_->inner->offset == offset;
  };
  if (last_ == nullptr) {
    reader_->open({{0, 0}, input_.end_of(0)});
    last_ = reader_->next();
  }
  while (last_ != nullptr && !is_wanted()) last_ = reader_->next();
  return last_;
}

bool InputCheck::is_as_input(const ShardReader& shard, uint64_t document, const Record* record) {
  if (record == nullptr) return false;

  const std::pair<uint64_t, uint64_t> pieces = shard.record_of(document);
  const auto matches = [&](Encoder& encoder) {
    DigestSink sink(tokenizer_->vocab_size());
    // `curate` may have removed other pieces of the record.
    const bool is_subset = shard.has(RemovalCounts::kArray);
    if (is_subset) sink.seek(shard.digest_of(document, 1));
    if (shard.has(kCutLengthArray)) sink.seek_stretch(ids_before_eos(shard, document, index_));
    Tally ignored;
    const auto builder = make_document_builder(rules_, *tokenizer_, encoder, memory_, sink);
    builder->build(*record, input_.path(0), ignored);
    for (size_t i = 0; i < sink.fields().size(); ++i) {
      ColumnReader column(shard, rules_.selection.kept_fields[i], document);
      if (column.next() != sink.fields()[i]) return false;
    }
    if (is_subset) return sink.has_sought();
    return sink.documents() == pieces.second &&
           sink.digest() == shard.digest_of(pieces.first, pieces.second);
  };
  ++counts_.checked;
  try {
    return matches(*plain_);
  } catch (const MemoryShortage&) {
    ++counts_.tuned;
    return matches(*tuned_);
  }
}

}  // namespace tokenmill
