#include "commands/mill.hpp"

#include <algorithm>
#include <utility>

#include "checkpoint/shard_source.hpp"
#include "commands/bad_record.hpp"
#include "core/stop.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kBytesBetweenBeats = 128 * kKiB;
constexpr uint64_t kOneTimedIn = 7;  // Reading the clock for every short record would show.

EncoderOptions encoder_options(const Setup& setup, const MemoryShares& shares, uint64_t bytes) {
  EncoderOptions options = setup.options.encoder;
  options.cache_bytes = shares.cache_for(bytes);
  return options;
}

// If records are split, half of the share is kept for a shard's last record.
uint64_t documents_in_shard(const Setup& setup, const MemoryShares& shares) {
  return shares.shard_documents / (setup.options.limit.overlong == Overlong::split ? 2 : 1);
}

ShardWriter::Content content_of(const Sampling& sampling) {
  using enum ShardWriter::Content;
  return !sampling.chat ? ids : (sampling.chat->processor ? masks_and_media : masks);
}

}  // namespace

Mill::Mill(const Setup& setup, uint64_t bytes, uint64_t part_size, std::function<void()> beat,
           Committed& committed)
    : setup_(setup),
      inputs_(setup.inputs),
      beat_(std::move(beat)),
      committed_(committed),
      shares_(MemoryShares::of(setup.budget.spare())),
      max_inputs_(max_inputs_in_shard(inputs_)),
      longest_shard_(part_size + part_size / 2),
      reader_(inputs_, setup.options.corpus.reading, shares_.records),
      batch_(reader_, media_fetcher()),
      encoder_(setup.tokenizer->make_encoder(encoder_options(setup, shares_, bytes))),
      writer_(setup.layout, setup.identity->fingerprint(),
              id_bytes_for(setup.tokenizer->vocab_size()), documents_in_shard(setup, shares_),
              content_of(setup.sampling), setup.options.compression) {
  const auto& [markers, limit, chat, media_folder] = setup.sampling;
  if (chat) {
    chat_sampler_.emplace(*chat, *setup.tokenizer, *encoder_, markers, limit, shares_.records);
  } else {
    text_sampler_.emplace(*encoder_, markers, limit, shares_.records, writer_,
                          [this] { writer_.end_document(origin_, inputs_.path(origin_.input)); });
  }
  reader_.set_poll(beat_);
}

std::function<void(const Record&)> Mill::media_fetcher() {
  if (content_of(setup_.sampling) != ShardWriter::Content::masks_and_media) return {};
  return [this](const Record& record) {
    const std::string_view path = inputs_.path(record.position.input);
    chat_sampler_->fetch_media(record, setup_.sampling.media_folder_of(path));
  };
}

void Mill::convert(const Part& part) {
  end_ = part.end;
  for (reached_ = inputs_.start_at(part.begin); reached_ < end_;) {
    write_shard();
    reached_ = inputs_.start_at(reached_);
    beat_();
  }
}

double Mill::reading_share() const {
  if (whole_time_.count() == 0) return 0.5;
  return std::chrono::duration<double>(reading_time_) / whole_time_;
}

// Commits a shard with as much of the part as one holds.
void Mill::write_shard() {
  const Position begin = reached_;
  const Position limit = inputs_.end_of(std::min(begin.input + max_inputs_, inputs_.size()) - 1);
  batch_.open({begin, std::min(end_, limit)});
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
Position Mill::write_records(Position begin, Position limit, Tally& tally) {
  uint64_t until_beat = kBytesBetweenBeats;
  for (uint64_t count = 1;; ++count) {
    // Never the first, which may come after a long way up to it.
    const bool is_timed = count % kOneTimedIn == 0;
    const auto now = [&] { return is_timed ? Clock::now() : Clock::time_point(); };
    const Clock::time_point started = now();
    const Record* record = next_record();
    if (record == nullptr || is_past_end(*record)) return std::min(end_, limit);
    reading_time_ += now() - started;
    write_record(*record, tally);
    whole_time_ += now() - started;

    const Position at = record->position;
    reached_ = ends_file(*record) ? inputs_.end_of(at.input) : Position{at.input, at.offset + 1};
    // A file that unpacks to more than was thought still gives shards of the usual size.
    const uint64_t read = at.offset - (at.input == begin.input ? begin.offset : 0);
    // With records read ahead, the next shard would have to read its file again up to them.
    if (!batch_.is_ahead() && (writer_.full() || read > longest_shard_)) {
      return reached_;
    }
    // A conversation's media may take long to open, however short it is.
    if ((until_beat = saturating_sub(until_beat, record->text.size() + 16)) == 0 || chat_sampler_) {
      beat_();
      until_beat = kBytesBetweenBeats;
    }
  }
}

const Record* Mill::next_record() {
  try {
    return batch_.next();
  } catch (const MemoryShortage& shortage) {
    setup_.refuse_record(shortage);
  }
}

// Damage in a sequential file stands for all the rest of it.
bool Mill::ends_file(const Record& record) const {
  return record.drop == Drop("damaged") && inputs_.shape(record.position.input).is_sequential;
}

// The reader knows only the end that the part had at first.
bool Mill::is_past_end(const Record& record) const {
  return ends_file(record) ? inputs_.end_of(record.position.input) > end_ : record.position >= end_;
}

void Mill::write_record(const Record& record, Tally& tally) {
  origin_ = record.position;
  try {
    return chat_sampler_ ? write_conversation(record, tally) : write_text(record, tally);
  } catch (const MemoryShortage& shortage) {
    setup_.refuse_record(shortage, inputs_.describe(origin_) + ": ");
  } catch (const TooManyPieces&) {
    throw Error(
        "{}: the record splits into more documents than a shard holds; raise --max-length or "
        "--memory-limit",
        inputs_.describe(origin_));
  } catch (const WrongTemplate& error) {
    throw Error("{}: {}", inputs_.describe(origin_), error.what());
  }
}

void Mill::write_text(const Record& record, Tally& tally) {
  reject_if_bad(record.drop, record.problem);
  if (!text_sampler_->write(record, tally)) writer_.abandon_document();
}

// Both sides of a pair are written before the shard is asked whether it is full.
void Mill::write_conversation(const Record& record, Tally& tally) {
  const std::string_view path = inputs_.path(origin_.input);
  const ChatDocumentBuilder::Outcome& outcome =
      chat_sampler_->make(record, setup_.sampling.media_folder_of(path), tally);
  reject_if_bad(outcome.drop, outcome.problem);
  uncut_.add(outcome.lengths, origin_);
  for (const MaskedDocument& sample : outcome.samples) writer_.add_masked(sample, origin_, path);
}

void Mill::reject_if_bad(std::optional<Drop> drop, std::string_view problem) {
  if (!drop || (!is_bad_record(*drop) && drop != Drop("damaged"))) return;
  if (is_bad_record(*drop) && !setup_.options.corpus.skip_bad_records) {
    throw_bad_record(inputs_, origin_, problem);
  }
  writer_.reject(inputs_.path(origin_.input), origin_.offset, *drop, problem);
}

void Mill::commit(const Part& part, const Tally& tally) {
  const ShardSource source(setup_.identity->options_json(), setup_.sampling.media_folder, inputs_,
                           part, reader_.close());
  std::vector<Array> arrays = source.arrays();
  for (Array& array : uncut_.arrays()) arrays.push_back(std::move(array));
  committed_.shards.push_back(writer_.commit(part.end, tally, arrays, committed_.histogram));
  committed_.tally += tally;
  committed_.uncut.add(std::exchange(uncut_, {}));
}

}  // namespace tokenmill
