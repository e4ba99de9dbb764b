#include <algorithm>
#include <cstring>
#include <string>

#include "cluster/scatter.hpp"
#include "core/stop.hpp"
#include "export/document_stream.hpp"
#include "export/shard_feed.hpp"
#include "export/sort/fragment_sorter.hpp"
#include "pipeline/step_progress.hpp"

namespace tokenmill {
namespace {

uint64_t step_words_for(uint64_t memory) {
  return std::clamp(memory / 32, 128 * kKiB, 4 * kMiB) / sizeof(uint64_t);
}

// The caller has charged for MPI's buffers.
uint64_t sorter_memory(uint64_t memory, uint64_t ranks) {
  return memory - Scatter::memory_for(step_words_for(memory), ranks) +
         Scatter::memory_for(0, ranks);
}

// A value is its type, then its bits or the size of its text, and then that text.
void pack_fields(std::span<const KeptValue> values, std::string& bytes) {
  bytes.clear();
  for (const KeptValue& value : values) {
    const uint64_t number = value.has_text() ? value.text.size() : value.bits;
    bytes += static_cast<char>(value.type);
    bytes.append(bytes_of(std::span(&number, 1))).append(value.text);
  }
}

void unpack_fields(std::string_view bytes, std::vector<KeptValue>& values) {
  for (values.clear(); !bytes.empty();) {
    KeptValue value{static_cast<KeptValue::Type>(bytes.front())};
    std::memcpy(&value.bits, &bytes[1], sizeof(value.bits));
    bytes.remove_prefix(1 + sizeof(value.bits));
    if (value.has_text()) value.text = bytes.substr(0, std::exchange(value.bits, 0));
    bytes.remove_prefix(value.text.size());
    values.push_back(value);
  }
}

/// Cuts the documents of a shard into fragments, and sends them to the owners of their slots.
class FragmentSender final : public DocumentWriter {
 public:
  FragmentSender(const DocumentOrder& order, std::span<const uint32_t> owners, Scatter& scatter)
      : order_(order), owners_(owners), scatter_(scatter), words_(Fragment::kMaxWords) {}

  void send_shard(const ExportSources& sources, const ExportShard& shard) {
    const auto reader = sources.open(shard, Fetch::whole);
    ShardFeed feed(sources, order_, shard, *reader, 0, *this);
    feed_ = &feed;
    reader->check(sources[shard.source].index.vocab_size, &feed);
    feed_ = nullptr;
  }

 private:
  void begin_document(uint64_t number) override {
    header_.document = number;
    header_.part = 0;
  }
  void add_ids(std::string_view ids) override { send(Fragment::Kind::ids, ids); }
  void add_mask(std::string_view mask) override { send(Fragment::Kind::mask, mask); }
  void add_fields(std::span<const KeptValue> values) override {
    pack_fields(values, fields_);
    send(Fragment::Kind::fields, fields_);
  }
  void end_document(uint64_t /*tokens*/) override {
    if (header_.part == 0) send(Fragment::Kind::ids, "");
  }

  void send(Fragment::Kind kind, std::string_view bytes) {
    header_.kind = kind;
    do {
      header_.bytes = static_cast<uint16_t>(bytes.copy(
          reinterpret_cast<char*>(&words_[Fragment::kHeaderWords]), Fragment::kMaxContent));
      for (const uint64_t slot : feed_->slots()) {
        header_.slot = slot;
        std::memcpy(words_.data(), &header_, sizeof(header_));
        scatter_.send(owners_[order_.piece_of(slot, owners_.size())],
                      std::span(words_).first(header_.words()));
      }
      ++header_.part;
      bytes.remove_prefix(header_.bytes);
    } while (!bytes.empty());
  }

  const DocumentOrder& order_;
  std::span<const uint32_t> owners_;
  Scatter& scatter_;
  const ShardFeed* feed_ = nullptr;
  Fragment header_{};
  std::vector<uint64_t> words_;
  std::string fields_;
};

class SortedStream final : public DocumentStream {
 public:
  SortedStream(uint64_t memory, const fs::path& folder, size_t id_bytes)
      : sorter(memory, folder), id_bytes_(id_bytes) {}

  void read(SlotRange slots, DocumentWriter& writer) override {
    while (sorter.front() != nullptr && sorter.front()->slot < slots.last) read_document(writer);
  }

  FragmentSorter sorter;

 private:
  void read_document(DocumentWriter& writer) {
    throw_if_stop_requested();
    writer.begin_document(sorter.front()->document);
    uint64_t bytes = 0;
    fields_.clear();
    do {
      const Fragment& fragment = *sorter.front();
      switch (fragment.kind) {
        case Fragment::Kind::ids:
          bytes += fragment.bytes;
          writer.add_ids(fragment.content());
          break;
        case Fragment::Kind::mask:
          writer.add_mask(fragment.content());
          break;
        case Fragment::Kind::fields:
          fields_ += fragment.content();
      }
      sorter.pop();
    } while (sorter.front() != nullptr && sorter.front()->part > 0);
    unpack_fields(fields_, values_);
    if (!values_.empty()) writer.add_fields(values_);
    writer.end_document(bytes / id_bytes_);
  }

  size_t id_bytes_;
  std::string fields_;
  std::vector<KeptValue> values_;
};

}  // namespace

// One more fragment begins at each limit of a fragment, and at each end of a block that was read,
// which is never more often.
uint64_t space_to_sort(uint64_t arrays, uint64_t bytes, uint64_t memory, uint64_t ranks) {
  const uint64_t fragments = arrays + 2 * bytes / Fragment::kMaxContent;
  return FragmentSorter::space_for(fragments, bytes + fragments * (sizeof(Fragment) + 7),
                                   sorter_memory(memory, ranks));
}

std::unique_ptr<DocumentStream> stream_sorted(const Context& context, const ExportSources& sources,
                                              const DocumentOrder& order, const SortPlan& plan) {
  const World& world = context.world;
  std::unique_ptr<SortedStream> stream;
  world.together([&] {
    stream = std::make_unique<SortedStream>(sorter_memory(plan.memory, world.size()), plan.folder,
                                            sources.id_bytes());
  });
  Scatter scatter(world, step_words_for(plan.memory),
                  [&](std::span<const uint64_t> words) { stream->sorter.add(words); });
  FragmentSender sender(order, plan.owners, scatter);
  StepProgress progress(context, sources.own_bytes());
  scatter.run([&] {
    for (const ExportShard& shard : sources.own_shards()) {
      sender.send_shard(sources, shard);
      progress.add(shard.bytes);
    }
  });
  world.together([&] { stream->sorter.finish(); });
  return stream;
}

}  // namespace tokenmill
