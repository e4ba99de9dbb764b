#include "export/number_spool.hpp"

#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kSpoolBlock = 64 * kKiB;

}  // namespace

void NumberSpool::add(uint64_t number) {
  held_.push_back(number);
  if (held_.size() < kSpoolBlock) return;
  if (!file_) file_ = File::create_unnamed(new_scratch_path().parent_path());
  file_->write_at(blocks_++ * kSpoolBlock * sizeof(uint64_t), bytes_of(std::span(held_)));
  held_.clear();
}

void NumberSpool::gather(const World& world, const std::function<void(uint64_t)>& take) {
  std::vector<uint64_t> blocks(world.size());
  blocks[world.rank()] = blocks_;
  world.sum(blocks);
  for (uint64_t rank = 0; rank < world.size(); ++rank) {
    for (uint64_t block = 0; block <= blocks[rank]; ++block) {
      std::vector<uint64_t> own;
      world.together([&] {
        if (rank != world.rank()) return;
        own = block < blocks_ ? std::vector<uint64_t>(kSpoolBlock) : held_;
        const std::span bytes(reinterpret_cast<char*>(own.data()), own.size() * sizeof(uint64_t));
        if (block < blocks_) file_.value().read_exactly(block * bytes.size(), bytes);
      });
      const std::vector<uint64_t> numbers = world.gather(own);
      world.on_leader([&] {
        for (const uint64_t number : numbers) take(number);
      });
    }
  }
}

}  // namespace tokenmill
