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
  Mill(const Setup& setup, const MemoryShares& shares, uint64_t bytes, Pulse& pulse,
       Committed& committed)
      : setup_(setup),
        inputs_(setup.inputs),
        pulse_(pulse),
        committed_(committed),
        most_inputs_(most_inputs_in_shard(inputs_)),
        reader_(inputs_, setup.options.corpus.reading, shares.records),
        encoder_(setup.tokenizer->make_encoder(encoder_options(setup, shares, bytes))),
        sampler_(*encoder_, setup.markers, shares.records),
        writer_(setup.layout, setup.identity->fingerprint(),
                id_bytes_for(setup.tokenizer->vocab_size()), shares.shard_documents) {}

  /// False if the job is to stop.
  bool convert(ByteRange range) {
    while (range.begin < range.end) {
      const std::optional<uint64_t> end = write_shard(range);
      if (!end) return false;
      bytes_done_ += *end - range.begin;
      range.begin = *end;
      if (!pulse_.beat(bytes_done_)) return false;
    }
    return true;
  }

 private:
  static constexpr uint64_t kBytesBetweenBeats = 128 * kKiB;

  // Commits a shard with as much of the range as one holds, and returns where it ends.
  std::optional<uint64_t> write_shard(ByteRange range) {
    const Position begin = inputs_.part(range.begin, range.end).begin;
    const uint64_t input_limit = std::min(begin.input + most_inputs_, inputs_.size());
    range.end = std::min(range.end, inputs_.byte_of({input_limit, 0}));
    reader_.open(inputs_.part(range.begin, range.end));
    writer_.begin(begin);

    Tally tally;
    uint64_t next_beat = range.begin + kBytesBetweenBeats;
    while (const Record* record = next_record()) {
      const uint64_t at = inputs_.byte_of(record->position);
      if (writer_.full()) {
        range.end = at;
        break;
      }
      if (at >= next_beat) {
        if (!pulse_.beat(bytes_done_ + at - range.begin)) return {};
        next_beat = at + kBytesBetweenBeats;
      }
      write_record(*record, tally);
    }

    const Part part = inputs_.part(range.begin, range.end);
    const ShardSource source(inputs_, part, reader_.close());
    committed_.shards.push_back(
        writer_.commit(part.end, tally, source.arrays(), committed_.histogram));
    committed_.tally += tally;
    return range.end;
  }

  const Record* next_record() {
    try {
      return reader_.next();
    } catch (const MemoryShortage& shortage) {
      setup_.refuse_record(shortage);
    }
  }

  void write_record(const Record& record, Tally& tally) {
    const std::string_view path = inputs_.path(record.position.input);
    if (record.drop && is_bad_record(*record.drop)) {
      if (!setup_.options.corpus.skip_bad_records) throw_bad_record(inputs_, record);
      writer_.reject(path, record.position.offset, *record.drop, record.problem);
    }
    try {
      if (sampler_.write(record, writer_, tally)) {
        writer_.end_document(record.position, path);
      } else {
        writer_.abandon_document();
      }
    } catch (const MemoryShortage& shortage) {
      setup_.refuse_record(shortage, inputs_.describe(record.position) + ": ");
    }
  }

  const Setup& setup_;
  const InputList& inputs_;
  Pulse& pulse_;
  Committed& committed_;
  uint64_t most_inputs_;
  RecordReader reader_;
  std::unique_ptr<Encoder> encoder_;
  TextSampler sampler_;
  ShardWriter writer_;
  uint64_t bytes_done_ = 0;
};

void convert_own_parts(const Setup& setup, const Plan& plan, Pulse& pulse, Committed& committed) {
  const uint64_t first = plan.first_part_of(setup.world.rank());
  const uint64_t last = plan.first_part_of(setup.world.rank() + 1);
  if (first == last) return;
  make_folder(setup.layout.shards());
  Mill mill(setup, MemoryShares::of(setup.budget.spare()),
            plan.bytes_before(last) - plan.bytes_before(first), pulse, committed);
  for (uint64_t part = first; part < last; ++part) {
    if (!mill.convert(plan.part(part))) return;
  }
}

}  // namespace

void convert_parts(const Setup& setup, const Plan& plan, Committed& committed) {
  const uint64_t total = setup.inputs.total_bytes();
  const double start = setup.seconds();
  ProgressLine line(total, total - plan.bytes(), error_stream_is_terminal());
  Pulse pulse(setup.world, [&](uint64_t bytes) {
    if (setup.world.is_leader()) print_progress(line.update(bytes, setup.seconds() - start));
  });
  try {
    pulse.run([&] { convert_own_parts(setup, plan, pulse, committed); });
  } catch (const SharedError&) {
    print_progress(line.clear());
    throw;
  }
  print_progress(line.clear());
}

}  // namespace tokenmill
