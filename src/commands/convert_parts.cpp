#include <algorithm>
#include <optional>

#include "cluster/launcher.hpp"
#include "cluster/work_stealer.hpp"
#include "commands/console.hpp"
#include "commands/mill.hpp"
#include "commands/steps.hpp"
#include "report/progress_line.hpp"

namespace tokenmill {
namespace {

/// Takes a mill through ranges of the work, and gives up the end of one when asked.
class Miller final : public Worker {
 public:
  Miller(const Setup& setup, const Output& output, const Work& work, WorkStealer& pulse,
         Committed& committed)
      : setup_(setup), output_(output), work_(work), pulse_(pulse), committed_(committed) {}

  void work(ByteRange range) override {
    if (!mill_) {
      const uint64_t bytes = std::max(range.size(), work_.plan().bytes() / setup_.world.size());
      mill_.emplace(
          setup_, bytes, work_.plan().part_size(), [this] { beat(); }, committed_);
    }
    range_ = range;
    started_ = setup_.seconds();
    try {
      convert_range();
    } catch (...) {
      mill_->wait_for_disk();
      throw;
    }
    mill_->wait_for_disk();
    effort_ = {effort_.bytes + range_.size(), setup_.seconds()};
    range_ = piece_ = {};
  }

  [[nodiscard]] uint64_t bytes_done() const override { return effort_.bytes + at() - range_.begin; }

  [[nodiscard]] double spare_seconds() const override { return seconds_for(spare()); }

  ByteRange give_away() override {
    const ByteRange gift = spare();
    if (gift.size() == 0) return {};
    range_.end = gift.begin;
    if (gift.begin < piece_.end) {
      piece_.end = gift.begin;
      mill_->end_at(work_.part(piece_).end);
    }
    return gift;
  }

  [[nodiscard]] RankStats effort() const { return effort_; }

 private:
  void convert_range() {
    for (ByteRange rest = range_; rest.size() > 0; rest = {piece_.end, range_.end}) {
      piece_ = work_.first_piece(rest);
      const Part part = work_.part(piece_);
      piece_byte_ = setup_.inputs.byte_of(part.begin);
      mill_->convert(part);
    }
  }

  void beat() {
    output_.check_lock();
    pulse_.beat();
  }

  // How far it has come, as the work counts bytes.
  [[nodiscard]] uint64_t at() const {
    if (piece_.size() == 0) return 0;
    return std::min(
        piece_.end,
        piece_.begin + saturating_sub(setup_.inputs.byte_of(mill_->reached()), piece_byte_));
  }

  // At its own pace in this range.
  [[nodiscard]] double seconds_for(ByteRange range) const {
    if (range.size() == 0) return 0;
    return (setup_.seconds() - started_) * static_cast<double>(range.size()) /
           static_cast<double>(at() - range_.begin);
  }

  // Each gift makes one more shard, so it must save a hundredth of the time so far.
  [[nodiscard]] ByteRange spare() const {
    constexpr uint64_t kMinGift = 256 * kKiB;
    constexpr double kMinSeconds = 0.02;
    const ByteRange rest{at(), range_.end};
    if (rest.size() < 2 * kMinGift || rest.begin == range_.begin) return {};

    const ByteRange gift{work_.fair_cut(rest, mill_->reading_share()), rest.end};
    if (gift.size() < kMinGift ||
        seconds_for(gift) < std::max(kMinSeconds, setup_.seconds() / 100)) {
      return {};
    }
    // One row of Parquet can span many bytes.
    const bool is_begun =
        gift.begin < piece_.end && work_.part({piece_.begin, gift.begin}).end <= mill_->reached();
    return is_begun ? ByteRange() : gift;
  }

  const Setup& setup_;
  const Output& output_;
  const Work& work_;
  WorkStealer& pulse_;
  Committed& committed_;
  std::optional<Mill> mill_;

  ByteRange range_;
  ByteRange piece_;          // What of it the mill has.
  uint64_t piece_byte_ = 0;  // Where that begins in the corpus.
  double started_ = 0;
  RankStats effort_;
};

}  // namespace

RankStats convert_parts(const Setup& setup, const Output& output, const Work& work,
                        Committed& committed) {
  const uint64_t total = setup.inputs.total_bytes();
  const double start = setup.seconds();
  ProgressLine line(total, saturating_sub(total, work.plan().bytes()), error_stream_is_terminal());
  WorkStealer pulse(setup.world, [&](uint64_t bytes) {
    print_progress(line.update(bytes, setup.seconds() - start));
  });
  Miller miller(setup, output, work, pulse, committed);
  try {
    pulse.run(miller, work.range_of(setup.world.rank()));
  } catch (const SharedError&) {
    print_progress(line.clear());
    throw;
  }
  print_progress(line.clear());
  return miller.effort();
}

}  // namespace tokenmill
