#include "export/trace/row_spool.hpp"

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kSpoolBlock = 32 * kKiB;

}  // namespace

void RowSpool::add(const SourceRow& row) {
  held_.push_back(row);
  if (held_.size() < kSpoolBlock) return;
  if (!file_) file_ = File::create_unnamed(new_scratch_path().parent_path());
  file_->write_at(blocks_++ * kSpoolBlock * sizeof(SourceRow), bytes_of(std::span(held_)));
  held_.clear();
}

void RowSpool::gather(const World& world, const std::function<void(const SourceRow&)>& take) {
  std::vector<uint64_t> blocks(world.size());
  blocks[world.rank()] = blocks_;
  world.sum(blocks);
  for (uint64_t rank = 0; rank < world.size(); ++rank) {
    for (uint64_t block = 0; block <= blocks[rank]; ++block) {
      std::vector<SourceRow> own;
      world.together([&] {
        if (rank != world.rank()) return;
        own = block < blocks_ ? std::vector<SourceRow>(kSpoolBlock) : held_;
        const std::span bytes(reinterpret_cast<char*>(own.data()), own.size() * sizeof(SourceRow));
        if (block < blocks_) file_.value().read_exactly(block * bytes.size(), bytes);
      });
      const std::vector<SourceRow> rows = world.gather(own);
      world.on_leader([&] {
        for (const SourceRow& row : rows) take(row);
      });
    }
  }
}

}  // namespace tokenmill
