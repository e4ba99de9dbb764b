#include "tokenmill/dataset/dataset.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "dataset/index.hpp"

namespace tokenmill {
namespace {

// HDF5's state belongs to the process, and most builds of it have no lock of their own.
std::unique_lock<std::mutex> take_turn_with_hdf5() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

Dataset::Document api_document(Document stored) {
  Dataset::Document document{std::move(stored.ids),
                             std::move(stored.mask),
                             {},
                             {std::move(stored.origin.path), stored.origin.position}};
  for (Media& file : stored.media) {
    document.media.push_back(
        {std::move(file.path), static_cast<Dataset::Media::Kind>(file.kind), file.grid});
  }
  return document;
}

}  // namespace

class Dataset::Shards {
 public:
  // The path is made absolute, since shards are opened later, perhaps from another folder.
  Shards(const fs::path& folder, size_t max_open)
      : layout_(is_url(folder) ? folder : fs::absolute(folder)), max_open_(max_open) {
    const auto turn = take_turn_with_hdf5();
    index_ = read_index(layout_);
  }

  ~Shards() {
    const auto turn = take_turn_with_hdf5();
    open_.clear();
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Index& index() const { return index_; }

  Document read(uint64_t number) {
    const std::vector<uint64_t>& starts = index_.document_starts;
    const auto after = std::upper_bound(starts.begin(), starts.end(), number);
    const auto shard = static_cast<size_t>(after - starts.begin()) - 1;
    const auto turn = take_turn_with_hdf5();
    tokenmill::Document stored = reader_of(shard).document(number - starts[shard]);
    stored.origin.path = index_.origin_path(shard, stored.origin.path);
    return api_document(std::move(stored));
  }

 private:
  struct Open {
    size_t number = 0;
    std::unique_ptr<ShardReader> reader;
  };

  const ShardReader& reader_of(size_t number) {
    const auto found = std::find_if(open_.begin(), open_.end(),
                                    [&](const Open& shard) { return shard.number == number; });
    if (found != open_.end()) {
      open_.splice(open_.begin(), open_, found);
    } else {
      if (open_.size() == max_open_) open_.pop_back();
      open_.push_front({number, open_checked(number)});
    }
    return *open_.front().reader;
  }

  [[nodiscard]] std::unique_ptr<ShardReader> open_checked(size_t number) const {
    const fs::path path = layout_.folder() / index_.shard_names[number];
    auto reader = std::make_unique<ShardReader>(path);
    if (!index_.records(number, reader->entry())) {
      throw Error("{} is not the shard that the index records; copy it again", path.string());
    }
    return reader;
  }

  Layout layout_;
  size_t max_open_;
  Index index_;
  std::list<Open> open_;  // The one read last comes first.
};

Dataset::Dataset(const fs::path& folder, size_t most_open_shards) {
  if (most_open_shards == 0) throw std::invalid_argument("most_open_shards must be at least 1");
  shards_ = std::make_unique<Shards>(folder, most_open_shards);
}

Dataset::Dataset(Dataset&& other) noexcept = default;
Dataset& Dataset::operator=(Dataset&& other) noexcept = default;
Dataset::~Dataset() = default;

const std::string& Dataset::kind() const { return shards_->index().kind; }

uint64_t Dataset::documents() const { return shards_->index().documents(); }

uint64_t Dataset::tokens() const { return shards_->index().tokens(); }

uint64_t Dataset::vocab_size() const { return shards_->index().vocab_size; }

std::optional<uint32_t> Dataset::bos_id() const { return shards_->index().bos_id; }

std::optional<uint32_t> Dataset::eos_id() const { return shards_->index().eos_id; }

fs::path Dataset::tokenizer_folder() const { return shards_->layout().tokenizer(); }

Dataset::Document Dataset::document(uint64_t number) const {
  if (number >= documents()) {
    throw std::out_of_range(fmt::format("{} has no document {}; it has {}, counted from 0",
                                        shards_->layout().folder().string(), number, documents()));
  }
  return shards_->read(number);
}

}  // namespace tokenmill
