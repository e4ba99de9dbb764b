#include "pipeline/corpus_sample.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "dataset/shard_writer.hpp"
#include "input/record_reader.hpp"
#include "pipeline/record_meter.hpp"

namespace tokenmill {
namespace {

// Each window of a remote file costs a request, so those are fewer and larger.
uint64_t window_size(const InputList& inputs, uint64_t sample_size) {
  constexpr uint64_t kLocalWindow = 16 * kKiB;
  constexpr uint64_t kRemoteWindows = 256;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    if (inputs.is_remote(input)) return std::max(kLocalWindow, sample_size / kRemoteWindows);
  }
  return kLocalWindow;
}

double quotient(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// The byte space is divided evenly, and each division has one window. A record counts by the share
// of its bytes that lie in a window, so long and short records are weighed without bias.
class CorpusSampler {
 public:
  CorpusSampler(const Pass& pass, Compression compression, uint64_t size)
      : inputs_(pass.corpus.inputs),
        size_(size),
        window_(window_size(inputs_, size)),
        shares_(pass.memory.shares()),
        reader_(inputs_, pass.corpus.reading, shares_.records),
        encoder_(pass.model.make_encoder(shares_.cache_for(size))),
        meter_(pass, compression, *encoder_, sample_) {}

  CorpusSample take() && {
    const uint64_t total = inputs_.total_bytes();
    sample_.is_complete = total <= size_;
    uint64_t covered = total;
    if (sample_.is_complete) {
      sample_window({0, total});
    } else {
      covered = sample_windows() * window_;
    }
    for (const auto& [input, bytes] : closed_) skim(input, bytes);
    meter_.find_compression();
    sample_.whole.add(yield_, quotient(total, covered), quotient(total, covered));
    if (passed_ > 0) sample_.seconds_to_pass = passing_ / static_cast<double>(passed_);
    return std::move(sample_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static double since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  // Long records and small files cost more than their windows, and so end the sample early.
  uint64_t sample_windows() {
    constexpr uint64_t kMinWindows = 16;
    const uint64_t windows = std::bit_floor(size_ / window_);
    const uint64_t division = inputs_.total_bytes() / windows;
    const auto window_at = [&](uint64_t step) {
      const uint64_t shift = hash_bytes(bytes_of(std::span(&step, 1))) % (division - window_ + 1);
      const uint64_t begin = spread(step, windows) * division + shift;
      return ByteRange{begin, begin + window_};
    };
    std::vector<InputRange> expected;
    for (uint64_t step = 0; step < windows; ++step) expect_window(window_at(step), expected);
    reader_.expect(expected);
    uint64_t step = 0;
    for (; step < windows; ++step) {
      if (step >= kMinWindows && std::has_single_bit(step) && cost_ > 2 * size_) break;
      sample_window(window_at(step));
    }
    return step;
  }

  // Of a remote file: its head, and what the search for the window's records will usually read.
  void expect_window(ByteRange window, std::vector<InputRange>& expected) const {
    const auto [input, offset] = inputs_.part(window.begin, window.end).begin;
    const InputShape& shape = inputs_.shape(input);
    if (!inputs_.is_remote(input) || shape.is_sequential || shape.rows > 0) return;
    expected.push_back({input, {0, 4 * kKiB}});
    expected.push_back({input, {saturating_sub(offset, 24 * kKiB), offset + window_ + 64 * kKiB}});
  }

  void sample_window(ByteRange window) {
    const Part part = inputs_.part(window.begin, window.end);
    for (uint64_t input = part.begin.input; input <= part.end.input; ++input) {
      const InputShape& shape = inputs_.shape(input);
      if (shape.weight == 0) continue;
      const uint64_t start = inputs_.byte_of({input, 0});
      const ByteRange own{saturating_sub(window.begin, start),
                          std::min(window.end - start, shape.weight)};
      cost_ += 4 * kKiB;
      if (shape.is_sequential || shape.rows > 0) {
        closed_[input] += own.size();
      } else {
        read_window(input, own);
      }
    }
  }

  // Where the record starts that holds this byte, or zero if none starts before it.
  uint64_t start_of_record(uint64_t input, uint64_t byte) {
    for (uint64_t back = 4 * kKiB, end = byte + 1; byte > 0 && end > 0; back *= 4) {
      const uint64_t begin = saturating_sub(end, back);
      reader_.open({{input, begin}, {input, end}});
      std::optional<uint64_t> last;
      while (const Record* record = reader_.next()) last = record->position.offset;
      if (last) return *last;
      end = begin;
    }
    return 0;
  }

  void read_window(uint64_t input, ByteRange window) {
    const uint64_t file_end = inputs_.shape(input).weight;
    uint64_t begin = start_of_record(input, window.begin);
    reader_.open({{input, begin}, {input, file_end}});
    const Clock::time_point started = Clock::now();
    for (const Record* record = reader_.next(); record != nullptr && begin < window.end;) {
      meter_.measure(*record);
      record = reader_.next();
      const uint64_t end = record != nullptr ? record->position.offset : file_end;
      const uint64_t within =
          saturating_sub(std::min(end, window.end), std::max(begin, window.begin));
      yield_.add(meter_.yield(), quotient(within, end - begin), quotient(within, end - begin));
      sample_.bytes += end - begin;
      cost_ += end - begin;
      begin = end;
    }
    sample_.seconds += since(started);
  }

  // Reads a file from its start for some times `bytes`, and encodes about `bytes` of that. The
  // weight of a small file is a guess, so such a file is read to its end.
  void skim(uint64_t input, uint64_t bytes) {
    constexpr uint64_t kPassedForOneEncoded = 8;
    const uint64_t weight = inputs_.shape(input).weight;
    const uint64_t reach = bytes * kPassedForOneEncoded;
    const bool reads_all = weight <= reach || inputs_.stamp(input).size < 256 * kKiB;
    const uint64_t one_in = (reads_all ? weight : reach) / bytes;
    const uint64_t start = inputs_.byte_of({input, 0});

    Yield own;
    struct Amount {
      uint64_t records = 0;
      uint64_t bytes = 0;
    } read, encoded;
    uint64_t passed = weight;
    double encoding = 0;
    const Clock::time_point started = Clock::now();
    reader_.open({{input, 0}, inputs_.end_of(input)});
    while (const Record* record = reader_.next()) {
      if (const uint64_t at = inputs_.byte_of(record->position) - start;
          !reads_all && at >= reach && read.records > 0) {
        passed = at;
        ++sample_.files_begun;
        break;
      }
      // By a hash, since records may take turns between kinds.
      const bool is_taken =
          read.records == 0 || hash_bytes(bytes_of(std::span(&read.records, 1))) % one_in == 0;
      read = {read.records + 1, read.bytes + record->size + 1};
      if (!is_taken) continue;
      const Clock::time_point before = Clock::now();
      meter_.measure(*record);
      encoding += since(before);
      own.add(meter_.yield(), 1, 1);
      encoded = {encoded.records + 1, encoded.bytes + record->size + 1};
    }
    if (read.records == 0) return;
    const double share = quotient(encoded.bytes, read.bytes);
    yield_.add(own, quotient(bytes, passed) * quotient(read.records, encoded.records),
               quotient(bytes, passed) / share);
    const double passing = since(started) - encoding;
    sample_.bytes += static_cast<uint64_t>(share * static_cast<double>(passed));
    sample_.seconds += encoding + share * passing;
    passing_ += passing;
    passed_ += passed;
  }

  const InputList& inputs_;
  uint64_t size_;
  uint64_t window_;
  MemoryShares shares_;
  CorpusSample sample_;
  RecordReader reader_;
  std::unique_ptr<Encoder> encoder_;
  RecordMeter meter_;
  Yield yield_;
  uint64_t cost_ = 0;
  std::map<uint64_t, uint64_t> closed_;  // The windows' bytes in each file that cannot be entered.
  double passing_ = 0;
  uint64_t passed_ = 0;
};

}  // namespace

void Yield::add_document(uint64_t length) {
  ++documents;
  tokens += static_cast<double>(length);
  ++lengths[length];
}

void Yield::add(const Yield& other, double on_counts, double on_sizes) {
  records += other.records * on_counts;
  documents += other.documents * on_counts;
  for (const auto& [rule, count] : other.drops) drops[rule] += count * on_counts;
  dropped_records += other.dropped_records * on_counts;
  bad_records += other.bad_records * on_counts;
  tokens += other.tokens * on_sizes;
  side_bytes += other.side_bytes * on_counts;
  for (const auto& [length, count] : other.lengths) lengths[length] += count * on_counts;
  for (const auto& [number, theirs] : other.sources) {
    OfSource& own = sources[number];
    own.tokens += theirs.tokens * on_sizes;
    own.text_bytes += theirs.text_bytes * on_sizes;
    own.text_tokens += theirs.text_tokens * on_sizes;
  }
}

double CorpusSample::array_bytes() const {
  return whole.tokens * stored_per_token + whole.side_bytes +
         whole.documents * ShardWriter::kMemoryPerDocument;
}

CorpusSample sample_corpus(const Pass& pass, Compression compression, uint64_t size) {
  try {
    return CorpusSampler(pass, compression, size).take();
  } catch (const MemoryShortage& shortage) {
    RecordMemory(pass.memory.budget(), *pass.model.tokenizer).refuse(shortage);
  }
}

}  // namespace tokenmill
