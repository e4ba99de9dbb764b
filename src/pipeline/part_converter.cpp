#include "pipeline/part_converter.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "checkpoint/input_names.hpp"
#include "checkpoint/shard_source.hpp"
#include "core/stop.hpp"
#include "document/chat/chat_document_builder.hpp"
#include "input/extra_fields.hpp"
#include "input/formats/detection.hpp"
#include "pipeline/bad_record.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kBytesBetweenPolls = 128 * kKiB;
constexpr uint64_t kOneTimedIn = 7;  // Reading the clock for every short record would show.

// If records are split, half of the share is kept for a shard's last record.
uint64_t documents_in_shard(const DocumentRules& rules, const MemoryShares& shares) {
  return shares.shard_documents / (rules.limit.overlong == Overlong::split ? 2 : 1);
}

ShardWriter::Content content_of(const DocumentRules& rules) {
  using enum ShardWriter::Content;
  if (!rules.chat) return ids;
  return rules.has_media() ? masks_and_media : masks;
}

}  // namespace

PartConverter::PartConverter(const Pass& pass, const JobIdentity& identity, const Output& output,
                             uint64_t bytes, uint64_t part_size, PartControl& control,
                             Committed& committed)
    : inputs_(pass.corpus.inputs),
      skip_bad_records_(pass.corpus.skip_bad_records),
      is_file_a_document_(pass.corpus.reading.unit == DocumentUnit::file),
      uses_file_names_(uses_file_names(pass.corpus.reading)),
      rules_(pass.model.rules),
      identity_(identity),
      memory_(pass.memory.budget(), *pass.model.tokenizer),
      control_(control),
      committed_(committed),
      shares_(pass.memory.shares()),
      max_inputs_(max_inputs_in_shard(inputs_)),
      longest_shard_(part_size + part_size / 2),
      reader_(inputs_, pass.corpus.reading, shares_.records, &control),
      batch_(reader_, media_fetcher()),
      encoder_(pass.model.make_encoder(shares_.cache_for(bytes))),
      writer_(output.layout(), identity.fingerprint(),
              id_bytes_for(pass.model.tokenizer->vocab_size()), documents_in_shard(rules_, shares_),
              content_of(rules_), output.options().compression),
      builder_(
          make_document_builder(rules_, *pass.model.tokenizer, *encoder_, shares_.records, *this)) {
  reader_.report_ignored_members();
  // Against the input, the first release would take the markers for text.
  if (!rules_.pattern_literals.empty()) writer_.require_version(2);
  // A shard for S3 is read again at once, and a small job would only pay for the pages.
  if (shares_.write_buffers > 0 && !is_url(output.layout().folder()) &&
      bytes > 8 * shares_.write_buffers) {
    writer_.use_buffers(shares_.write_buffers);
  }
  writer_.keep_fields(rules_.selection.kept_fields);
}

std::function<void(const Record&)> PartConverter::media_fetcher() {
  if (!rules_.has_media()) return {};
  return [this](const Record& record) {
    builder_->prefetch(record, inputs_.path(record.position.input));
  };
}

void PartConverter::convert(Position begin) {
  for (reached_ = inputs_.start_at(begin); reached_ < control_.end;) {
    write_shard();
    reached_ = inputs_.start_at(reached_);
    control_.poll();
  }
}

double PartConverter::reading_share() const {
  if (whole_time_.count() == 0) return 0.5;
  return std::chrono::duration<double>(reading_time_) / whole_time_;
}

// Commits a shard with as much of the part as one holds.
void PartConverter::write_shard() {
  const Position begin = reached_;
  const Position limit = inputs_.end_of(std::min(begin.input + max_inputs_, inputs_.size()) - 1);
  batch_.open({begin, std::min(control_.end, limit)});
  writer_.begin(begin);

  Tally tally;
  try {
    reached_ = write_records(begin, limit, tally);
  } catch (const Stopped&) {
    if (reached_ > begin) commit({begin, reached_}, tally);
    throw;
  }
  commit({begin, reached_}, tally);
}

// Returns where the shard ends.
Position PartConverter::write_records(Position begin, Position limit, Tally& tally) {
  uint64_t until_poll = kBytesBetweenPolls;
  for (uint64_t count = 1;; ++count) {
    // Never the first, which may come after a long way up to it.
    const bool is_timed = count % kOneTimedIn == 0;
    const auto now = [&] { return is_timed ? Clock::now() : Clock::time_point(); };
    const Clock::time_point started = now();
    const Record* record = next_record();
    if (count == 1) control_.on_arrival(reader_);
    if (record == nullptr || is_past_end(*record)) return std::min(control_.end, limit);
    reading_time_ += now() - started;
    write_record(*record, tally);
    whole_time_ += now() - started;

    const Position at = record->position;
    reached_ = record->ends_file ? inputs_.end_of(at.input) : Position{at.input, at.offset + 1};
    // A file that unpacks to more than was thought still gives shards of the usual size.
    const uint64_t read = at.offset - (at.input == begin.input ? begin.offset : 0);
    // With records read ahead, the next shard would have to read its file again up to them.
    if (!batch_.is_ahead() && (writer_.full() || read > longest_shard_)) {
      return reached_;
    }
    // A conversation's media may take long to open, however short it is.
    if ((until_poll = saturating_sub(until_poll, record->size + 16)) == 0 || rules_.chat) {
      control_.poll();
      until_poll = kBytesBetweenPolls;
    }
  }
}

const Record* PartConverter::next_record() {
  try {
    return batch_.next();
  } catch (const MemoryShortage& shortage) {
    memory_.refuse(shortage);
  }
}

// The reader knows only the end that the part had at first.
bool PartConverter::is_past_end(const Record& record) const {
  return record.ends_file ? inputs_.end_of(record.position.input) > control_.end
                          : record.position >= control_.end;
}

void PartConverter::write_record(const Record& record, Tally& tally) {
  if (record.inner != nullptr && record.inner->is_ignored) {
    return notes_.ignored_members.add_key(FileHead(record.inner->member(), "").extension);
  }
  record_ = &record;
  try {
    const auto [drop, problem] =
        builder_->build(record, inputs_.path(record.position.input), tally);
    if (drop) list_dropped(*drop, problem);
  } catch (const MemoryShortage& shortage) {
    memory_.refuse(shortage, describe_origin(inputs_, record) + ": ");
  } catch (const TooManyPieces&) {
    throw Error(
        "{}: the record splits into more documents than a shard holds; raise --max-length or "
        "--memory-limit",
        describe_origin(inputs_, record));
  } catch (const WrongTemplate& error) {
    throw Error("{}: {}", describe_origin(inputs_, record), error.what());
  }
}

void PartConverter::list_dropped(Drop drop, std::string_view problem) {
  if (!is_bad_record(drop) && drop != Drop("damaged")) return notes_.add_dropped(position(), drop);
  if (is_bad_record(drop) && !skip_bad_records_)
    throw_bad_record(describe_origin(inputs_, *record_), problem);
  const RecordOrigin origin(inputs_, *record_);
  writer_.reject(origin.path, origin.position.offset, drop, problem);
}

// A file with no bytes lies in no part. It is counted by the shard that reaches the end of the file
// before it, or if there is none, by the first shard.
void PartConverter::count_empty_files(const Part& part, Tally& tally) {
  const bool is_first = part.begin == inputs_.start_at({});
  const uint64_t end = inputs_.start_at(part.end).input;
  std::vector<Position> empty;
  for (uint64_t input = is_first ? 0 : part.begin.input; input < end; ++input) {
    if (inputs_.stamp(input).size > 0) continue;
    ++tally.records_read;
    tally.drop(Drop("empty"));
    empty.push_back({input, 0});
  }
  notes_.merge_dropped(Drop("empty").index(), empty);
}

void PartConverter::commit(const Part& part, Tally tally) {
  if (is_file_a_document_) count_empty_files(part, tally);
  const ShardSource source(identity_.options_json(), rules_.media_folder, inputs_, part,
                           reader_.close());
  std::vector<Array> arrays = source.arrays();
  const auto names = uses_file_names_ ? input_names_in(inputs_, part) : std::vector<InputName>();
  if (!names.empty()) arrays.push_back(Array::of_rows<InputName>(kInputNamesArray, names));
  for (Array& array : uncut_.arrays()) arrays.push_back(std::move(array));
  for (Array& array : notes_.arrays()) arrays.push_back(std::move(array));
  committed_.shards.push_back(writer_.commit(part.end, tally, arrays, committed_.histogram));
  committed_.tally += tally;
  committed_.uncut.add(std::exchange(uncut_, {}));
  committed_.notes.add(std::exchange(notes_, {}));
}

}  // namespace tokenmill
