#include "dataset/token_stream.hpp"

#include <algorithm>
#include <array>

#include "core/numbers.hpp"
#include "core/stop.hpp"
#include "dataset/slice_reader.hpp"

namespace tokenmill {

class TokenStream::Shard {
 public:
  Shard(const fs::path& path, size_t own_number)
      : number(own_number),
        file(File::open(path)),
        arrays(path, Hdf5File::Mode::read, Fetch::without_bulk),
        local(File::open(arrays.local_path())),
        offsets(arrays, local, "offsets"),
        data(arrays, arrays.lacks_data() ? file : local, "data") {}

  size_t number;
  File file;
  Hdf5File arrays;
  File local;  // The same file, or its copy if it is on S3.
  SliceReader offsets;
  SliceReader data;
};

// Half of the memory is for ids, and a quarter for each list.
TokenStream::TokenStream(const Layout& layout, const Index& index, const Selection& selection,
                         uint64_t memory)
    : layout_(layout),
      index_(index),
      selection_(selection),
      id_bytes_(id_bytes_for(index.vocab_size)),
      max_pieces_(memory / 4 / sizeof(Run)),
      buffer_(memory / 2) {
  batch_.reserve(max_pieces_);
  waiting_.reserve(max_pieces_);
}

TokenStream::~TokenStream() = default;

TokenStream::Shard& TokenStream::shard_holding(uint64_t number, std::span<const uint64_t> starts) {
  if (shard_ && starts[shard_->number] <= number && number < starts[shard_->number + 1]) {
    return *shard_;
  }
  const auto found =
      static_cast<size_t>(std::upper_bound(starts.begin(), starts.end(), number) - starts.begin());
  shard_.reset();
  shard_ = std::make_unique<Shard>(layout_.shard(index_.shard_begin(found - 1)), found - 1);
  return *shard_;
}

// Turns each document of the batch into its tokens, numbered over the whole dataset.
void TokenStream::locate_batch() {
  std::sort(batch_.begin(), batch_.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
  for (Run& piece : batch_) {
    Shard& shard = shard_holding(piece.begin, index_.document_starts);
    std::array<uint64_t, 2> span{};
    shard.offsets.read(piece.begin - index_.document_starts[shard.number],
                       {reinterpret_cast<char*>(span.data()), sizeof(span)});
    const uint64_t start = index_.token_starts[shard.number];
    if (span[0] > span[1] || span[1] > index_.token_starts[shard.number + 1] - start) {
      shard.arrays.throw_damaged("/offsets is disordered");
    }
    piece = {start + span[0], span[1] - span[0], piece.place};
  }
  std::sort(batch_.begin(), batch_.end(), [](auto& a, auto& b) { return a.place < b.place; });
}

void TokenStream::copy(Run tokens, const std::function<void(std::string_view)>& on_ids) {
  const uint64_t room = buffer_.size() / id_bytes_;
  while (tokens.count > 0) {
    const uint64_t taken = std::min(tokens.count, room - waiting_tokens_);
    if (!waiting_.empty() && waiting_.back().begin + waiting_.back().count == tokens.begin) {
      waiting_.back().count += taken;
    } else {
      waiting_.push_back({tokens.begin, taken, waiting_tokens_});
    }
    waiting_tokens_ += taken;
    tokens.begin += taken;
    tokens.count -= taken;
    if (waiting_tokens_ == room || waiting_.size() == max_pieces_) flush(on_ids);
  }
}

// Of a shard on S3, all from token `first` to the end of the last waiting run.
void TokenStream::expect_waiting(const Shard& shard, uint64_t first) const {
  if (!shard.arrays.lacks_data()) return;
  const uint64_t start = index_.token_starts[shard.number];
  const uint64_t end = std::min(waiting_.back().begin + waiting_.back().count,
                                index_.token_starts[shard.number + 1]);
  const uint64_t data = shard.arrays.location("data").value();
  shard.file.expect(
      std::array{ByteRange{data + (first - start) * id_bytes_, data + (end - start) * id_bytes_}});
}

void TokenStream::flush(const std::function<void(std::string_view)>& on_ids) {
  std::sort(waiting_.begin(), waiting_.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
  size_t expected = SIZE_MAX;
  for (Run piece : waiting_) {
    while (piece.count > 0) {
      Shard& shard = shard_holding(piece.begin, index_.token_starts);
      const uint64_t count =
          std::min(piece.count, index_.token_starts[shard.number + 1] - piece.begin);
      if (std::exchange(expected, shard.number) != shard.number) expect_waiting(shard, piece.begin);
      shard.data.read(piece.begin - index_.token_starts[shard.number],
                      {buffer_.data() + piece.place * id_bytes_, count * id_bytes_});
      piece = {piece.begin + count, piece.count - count, piece.place + count};
    }
  }
  constexpr size_t kBlock = 256 * kKiB;
  const std::string_view ids(buffer_.data(), waiting_tokens_ * id_bytes_);
  for (size_t at = 0; at < ids.size(); at += kBlock) on_ids(ids.substr(at, kBlock));
  waiting_.clear();
  waiting_tokens_ = 0;
}

void TokenStream::read(SlotRange slots, const std::function<void(uint64_t)>& on_length,
                       const std::function<void(std::string_view)>& on_ids) {
  for (uint64_t slot = slots.first; slot < slots.last;) {
    for (batch_.clear(); slot < slots.last && batch_.size() < max_pieces_; ++slot) {
      throw_if_stop_requested();
      if (const auto number = selection_.at(slot)) batch_.push_back({*number, 1, batch_.size()});
    }
    locate_batch();
    for (const Run& tokens : batch_) {
      on_length(tokens.count);
      if (on_ids) copy(tokens, on_ids);
    }
  }
  if (on_ids) flush(on_ids);
}

}  // namespace tokenmill
