#include "pipeline/convert_parts.hpp"

#include <algorithm>
#include <optional>

#include "cluster/relay.hpp"
#include "cluster/work_stealer.hpp"
#include "pipeline/part_converter.hpp"
#include "report/progress_line.hpp"
#include "storage/remote/settings.hpp"

namespace tokenmill {
namespace {

/// Converts ranges of the work part by part, and gives up the end of its range to an idle rank.
class ConvertWorker final : public Worker, private PartControl {
 public:
  ConvertWorker(const Context& context, const Pass& pass, const JobIdentity& identity,
                const Output& output, const Work& work, WorkStealer& stealer, Relay& relay,
                Committed& committed)
      : context_(context),
        pass_(pass),
        identity_(identity),
        output_(output),
        work_(work),
        stealer_(stealer),
        relay_(relay),
        committed_(committed) {}

  void work(ByteRange range) override {
    if (!converter_) {
      const uint64_t bytes = std::max(range.size(), work_.plan().bytes() / context_.world.size());
      PartControl& control = *this;
      converter_.emplace(pass_, identity_, output_, bytes, work_.plan().part_size(), control,
                         committed_);
      bookmark_ = relay_.receive([&] { poll(); });
      converter_->start_from(bookmark_);
    }
    range_ = range;
    started_ = context_.seconds();
    try {
      convert_range();
    } catch (...) {
      converter_->wait_for_disk();
      throw;
    }
    converter_->wait_for_disk();
    stats_ = {stats_.bytes + range_.size(), context_.seconds()};
    range_ = piece_ = {};
  }

  [[nodiscard]] uint64_t bytes_done() const override { return stats_.bytes + at() - range_.begin; }

  [[nodiscard]] double spare_seconds() const override { return seconds_for(spare()); }

  ByteRange give_away() override {
    const ByteRange stolen = spare();
    if (stolen.size() == 0) return {};
    range_.end = stolen.begin;
    if (stolen.begin < piece_.end) {
      piece_.end = stolen.begin;
      end = work_.part(piece_).end;
    }
    return stolen;
  }

  [[nodiscard]] RankStats stats() const { return stats_; }

 private:
  void convert_range() {
    for (ByteRange rest = range_; rest.size() > 0; rest = {piece_.end, range_.end}) {
      piece_ = work_.first_piece(rest);
      const Part part = work_.part(piece_);
      piece_byte_ = pass_.corpus.inputs.byte_of(part.begin);
      end = part.end;
      converter_->convert(part.begin);
    }
  }

  void poll() override {
    output_.check_lease();
    relay_.poll();
    stealer_.poll();
  }

  // The earlier rank's bookmark serves too, if there is no newer one.
  void on_arrival(const RecordReader& reader) override {
    std::string earlier = std::exchange(bookmark_, {});
    if (!relay_.owes_message()) return;
    std::string own = reader.bookmark();
    relay_.send(std::move(own.empty() ? earlier : own));
  }

  // The current position, in the work's bytes.
  [[nodiscard]] uint64_t at() const {
    if (piece_.size() == 0) return 0;
    return std::min(
        piece_.end,
        piece_.begin +
            saturating_sub(pass_.corpus.inputs.byte_of(converter_->reached()), piece_byte_));
  }

  // Predicted from the speed so far in this range.
  [[nodiscard]] double seconds_for(ByteRange range) const {
    if (range.size() == 0) return 0;
    return (context_.seconds() - started_) * static_cast<double>(range.size()) /
           static_cast<double>(at() - range_.begin);
  }

  // Each stolen range makes one more shard, so stealing must save 1% of the time so far.
  [[nodiscard]] ByteRange spare() const {
    constexpr uint64_t kMinStolen = 256 * kKiB;
    constexpr double kMinSeconds = 0.02;
    constexpr uint64_t kMaxRangesReread = 3;
    const ByteRange rest{at(), range_.end};
    if (rest.size() < 2 * kMinStolen || rest.begin == range_.begin) return {};

    // What is fetched ahead stays here, or two ranks would fetch it.
    const bool is_remote = pass_.corpus.inputs.is_remote(
        std::min(converter_->reached().input, pass_.corpus.inputs.size() - 1));
    const uint64_t fetched =
        std::min(rest.end, rest.begin + (is_remote ? remote_settings().read_ahead : 0));
    const ByteRange stolen{std::max(fetched, work_.fair_cut(rest, converter_->reading_share())),
                           rest.end};
    if (stolen.size() < kMinStolen) return {};
    if (seconds_for(stolen) < std::max(kMinSeconds, context_.seconds() / 100)) return {};
    // A thief has no bookmark, and would unpack the ranges of all earlier ranks once more.
    const Position cut = work_.part(work_.first_piece(stolen)).begin;
    if (pass_.corpus.inputs.shape(cut.input).has_bookmarks &&
        cut.offset > kMaxRangesReread * range_.size()) {
      return {};
    }
    // One row of Parquet can span many bytes.
    const bool is_begun = stolen.begin < piece_.end &&
                          work_.part({piece_.begin, stolen.begin}).end <= converter_->reached();
    return is_begun ? ByteRange() : stolen;
  }

  const Context& context_;
  const Pass& pass_;
  const JobIdentity& identity_;
  const Output& output_;
  const Work& work_;
  WorkStealer& stealer_;
  Relay& relay_;
  Committed& committed_;
  std::optional<PartConverter> converter_;

  std::string bookmark_;
  ByteRange range_;
  ByteRange piece_;          // The part of the range that is being converted now.
  uint64_t piece_byte_ = 0;  // Where that part begins in the corpus.
  double started_ = 0;
  RankStats stats_;
};

// The ranks that start inside the same gzip file form a chain. Each starts from the bookmark of the
// one before it, and so unpacks only that rank's range on the way to its own.
Relay relay_of(const World& world, const InputList& inputs, const Work& work) {
  const auto file_of = [&](uint64_t rank) -> std::optional<uint64_t> {
    const Part part = work.part(work.first_piece(work.range_of(rank)));
    const bool is_inside = part.begin.offset > 0 && part.begin < part.end &&
                           inputs.shape(part.begin.input).has_bookmarks;
    return is_inside ? std::optional(part.begin.input) : std::nullopt;
  };
  const auto has_work = [&](uint64_t rank) { return work.range_of(rank).size() > 0; };
  const auto neighbour = [&](uint64_t step) -> std::optional<uint64_t> {
    if (!has_work(world.rank()) || !file_of(world.rank())) return {};
    uint64_t rank = world.rank() + step;
    while (rank < world.size() && !has_work(rank)) rank += step;
    if (rank >= world.size() || file_of(rank) != file_of(world.rank())) return {};
    return rank;
  };
  return {neighbour(UINT64_MAX), neighbour(1)};
}

}  // namespace

RankStats convert_parts(const Context& context, const Pass& pass, const JobIdentity& identity,
                        const Output& output, const Work& work, Committed& committed) {
  const uint64_t total = pass.corpus.inputs.total_bytes();
  const double start = context.seconds();
  ProgressLine line(total, saturating_sub(total, work.plan().bytes()),
                    context.console.is_terminal());
  WorkStealer stealer(context.world, [&](uint64_t bytes) {
    context.console.progress(line.update(bytes, context.seconds() - start));
  });
  Relay relay = relay_of(context.world, pass.corpus.inputs, work);
  ConvertWorker worker(context, pass, identity, output, work, stealer, relay, committed);
  try {
    stealer.run(worker, work.range_of(context.world.rank()));
  } catch (const SharedError&) {
    relay.finish();
    context.console.progress(line.clear());
    throw;
  }
  relay.finish();
  context.console.progress(line.clear());
  return worker.stats();
}

}  // namespace tokenmill
