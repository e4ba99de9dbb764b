#include <algorithm>

#include "bad_record.hpp"
#include "memory_plan.hpp"
#include "steps.hpp"
#include "tokenmill/checkpoint/shard_source.hpp"
#include "tokenmill/cluster/launcher.hpp"
#include "tokenmill/cluster/pulse.hpp"
#include "tokenmill/dataset/shard_writer.hpp"
#include "tokenmill/input/record_reader.hpp"
#include "tokenmill/job/console.hpp"
#include "tokenmill/report/progress_line.hpp"

namespace tokenmill {
namespace {

// A cache larger than the text only costs the time to clear it.
EncoderOptions encoder_options(const Setup& setup, const MemoryShares& shares, uint64_t bytes) {
  EncoderOptions options = setup.options.encoder;
  options.cache_bytes = std::clamp(bytes / 2, EncoderOptions::kLeastCache, shares.word_cache);
  return options;
}

/// One rank's way from bytes to shards.
class Mill {
 public:
  Mill(const Setup& setup, const MemoryShares& shares, uint64_t bytes, uint64_t part_size,
       Pulse& pulse, Committed& committed)
      : setup_(setup),
        inputs_(setup.inputs),
        pulse_(pulse),
        committed_(committed),
        most_inputs_(most_inputs_in_shard(inputs_)),
        longest_shard_(part_size + part_size / 2),
        is_splitting_(setup.options.limit.overlong == Overlong::split),
        reader_(inputs_, setup.options.corpus.reading, shares.records),
        encoder_(setup.tokenizer->make_encoder(encoder_options(setup, shares, bytes))),
        writer_(setup.layout, setup.identity->fingerprint(),
                id_bytes_for(setup.tokenizer->vocab_size()),
                shares.shard_documents / (is_splitting_ ? 2 : 1)),
        sampler_(*encoder_, setup.markers, setup.options.limit, shares.records, writer_,
                 [this] { writer_.end_document(origin_, inputs_.path(origin_.input)); }) {}

  /// False if the job is to stop.
  bool convert(Part part) {
    while ((part.begin = inputs_.start_at(part.begin)) < part.end) {
      const std::optional<Position> end = write_shard(part);
      if (!end) return false;
      bytes_done_ += inputs_.byte_of(*end) - inputs_.byte_of(part.begin);
      part.begin = *end;
      if (!pulse_.beat(bytes_done_)) return false;
    }
    return true;
  }

 private:
  static constexpr uint64_t kBytesBetweenBeats = 128 * kKiB;

  // Commits a shard with as much of the part as one holds, and returns where it ends.
  std::optional<Position> write_shard(Part part) {
    part.end = std::min(
        part.end, inputs_.end_of(std::min(part.begin.input + most_inputs_, inputs_.size()) - 1));
    reader_.open(part);
    writer_.begin(part.begin);

    Tally tally;
    uint64_t until_beat = kBytesBetweenBeats;
    while (const Record* record = next_record()) {
      const Position at = record->position;
      if ((until_beat = minus(until_beat, record->text.size() + 16)) == 0) {
        if (!pulse_.beat(bytes_done_ + inputs_.byte_of(at) - inputs_.byte_of(part.begin)))
          return {};
        until_beat = kBytesBetweenBeats;
      }
      // A file that unpacks to more than was thought still gives shards of the usual size.
      const uint64_t read = at.offset - (at.input == part.begin.input ? part.begin.offset : 0);
      if (write_record(*record, tally) && (writer_.full() || read > longest_shard_)) {
        part.end = {at.input, at.offset + 1};
        break;
      }
    }

    const ShardSource source(inputs_, part, reader_.close());
    committed_.shards.push_back(
        writer_.commit(part.end, tally, source.arrays(), committed_.histogram));
    committed_.tally += tally;
    return part.end;
  }

  const Record* next_record() {
    try {
      return reader_.next();
    } catch (const MemoryShortage& shortage) {
      setup_.refuse_record(shortage);
    }
  }

  // False if it is dropped.
  bool write_record(const Record& record, Tally& tally) {
    origin_ = record.position;
    if (record.drop && (is_bad_record(*record.drop) || record.drop == Drop::damaged)) {
      if (is_bad_record(*record.drop) && !setup_.options.corpus.skip_bad_records)
        throw_bad_record(inputs_, record);
      writer_.reject(inputs_.path(origin_.input), origin_.offset, *record.drop, record.problem);
    }
    try {
      if (sampler_.write(record, tally)) return true;
    } catch (const MemoryShortage& shortage) {
      setup_.refuse_record(shortage, inputs_.describe(origin_) + ": ");
    } catch (const TooManyPieces&) {
      throw Error(
          "{}: the record splits into more documents than a shard holds; raise --max-length or "
          "--memory-limit",
          inputs_.describe(origin_));
    }
    writer_.abandon_document();
    return false;
  }

  const Setup& setup_;
  const InputList& inputs_;
  Pulse& pulse_;
  Committed& committed_;
  uint64_t most_inputs_;
  uint64_t longest_shard_;
  bool
      is_splitting_;  // Then half of the share for a shard's documents is kept for the last record.
  RecordReader reader_;
  std::unique_ptr<Encoder> encoder_;
  ShardWriter writer_;
  TextSampler sampler_;
  Position origin_;  // Of the record being written.
  uint64_t bytes_done_ = 0;
};

void convert_own_parts(const Setup& setup, const Work& work, Pulse& pulse, Committed& committed) {
  const Plan& plan = work.plan();
  const uint64_t first = plan.first_part_of(setup.world.rank());
  const uint64_t last = plan.first_part_of(setup.world.rank() + 1);
  if (first == last) return;
  make_folder(setup.layout.shards());
  Mill mill(setup, MemoryShares::of(setup.budget.spare()),
            plan.bytes_before(last) - plan.bytes_before(first), plan.part_size(), pulse, committed);
  for (uint64_t part = first; part < last; ++part) {
    if (!mill.convert(work.part(part))) return;
  }
}

}  // namespace

void convert_parts(const Setup& setup, const Work& work, Committed& committed) {
  const uint64_t total = setup.inputs.total_bytes();
  const double start = setup.seconds();
  ProgressLine line(total, minus(total, work.plan().bytes()), error_stream_is_terminal());
  Pulse pulse(setup.world, [&](uint64_t bytes) {
    if (setup.world.is_leader()) print_progress(line.update(bytes, setup.seconds() - start));
  });
  try {
    pulse.run([&] { convert_own_parts(setup, work, pulse, committed); });
  } catch (const SharedError&) {
    print_progress(line.clear());
    throw;
  }
  print_progress(line.clear());
}

}  // namespace tokenmill
