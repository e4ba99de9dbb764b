// PREFIX.bin is the ids back to back. PREFIX.idx is a header, then each sequence's length (int32),
// its start in bytes (int64), and the first sequence of each document and their count (int64).
// Here a document is one sequence. Each rank writes its own stretch of all four arrays.

#include <cstring>
#include <numeric>
#include <utility>

#include "commands/export/export_job.hpp"
#include "core/hash.hpp"

namespace tokenmill {
namespace {

constexpr uint64_t kMegatronHeader = 34;

// As Megatron's own preprocessing chooses.
size_t megatron_id_bytes(uint64_t vocab_size) { return vocab_size < 65500 ? 2 : 4; }

// Buffered writing from an offset on.
class Stretch {
 public:
  Stretch(const fs::path& path, uint64_t offset) : file_(File::update(path, offset)), at_(offset) {}

  void add(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() >= 256 * kKiB) write_held();
  }

  template <class Number>
  void add_number(Number number) {
    add(bytes_of(std::span(&number, 1)));
  }

  void close() {
    write_held();
    file_.sync_and_close();
  }

 private:
  void write_held() {
    file_.write_at(at_, held_);
    at_ += held_.size();
    held_.clear();
  }

  File file_;
  uint64_t at_;
  std::string held_;
};

struct Amount {
  uint64_t documents = 0;
  uint64_t tokens = 0;
};

class MegatronFiles {
 public:
  explicit MegatronFiles(const ExportJob& job)
      : job_(job),
        bin_(fs::path(job.options.output).concat(".bin")),
        idx_(fs::path(job.options.output).concat(".idx")) {}
  MegatronFiles(const MegatronFiles&) = delete;
  MegatronFiles& operator=(const MegatronFiles&) = delete;

  // A .bin with no .idx stays known as an export's by the unfinished .idx beside it.
  ~MegatronFiles() {
    if (!is_removable_) return;
    std::error_code ignored;
    fs::remove(bin(), ignored);
    fs::remove(idx(), ignored);
  }

  [[nodiscard]] fs::path bin() const { return unfinished(bin_); }
  [[nodiscard]] fs::path idx() const { return unfinished(idx_); }

  void check_free() const {
    if (job_.options.overwrite) return;
    const bool is_taken = fs::exists(idx_) || (fs::exists(bin_) && leftovers(idx_).empty());
    if (!is_taken) return;
    throw Error("{} exists; give another --output, or --overwrite to replace it",
                (fs::exists(idx_) ? idx_ : bin_).string());
  }

  void create() {
    if (bin_.has_parent_path()) make_folder(bin_.parent_path());
    if (!fs::exists(idx_)) remove_file(bin_);
    for (const fs::path& path : {bin_, idx_}) {
      for (const fs::path& leftover : leftovers(path)) remove_file(leftover);
    }
    is_removable_ = true;
    File::create(bin()).sync_and_close();
    File::create(idx()).sync_and_close();
  }

  // The old index goes first and the new one comes last, so none ever meets the wrong ids.
  void commit() {
    is_removable_ = false;
    remove_file(idx_);
    sync_folder(fs::absolute(idx_).parent_path());
    rename_file(bin(), bin_);
    rename_file(idx(), idx_);
  }

 private:
  [[nodiscard]] fs::path unfinished(fs::path path) const {
    return path.concat("." + job_.run).concat(PendingFile::kSuffix);
  }

  [[nodiscard]] std::vector<fs::path> leftovers(const fs::path& path) const {
    std::vector<fs::path> found;
    const std::string start = path.filename().string() + '.';
    const size_t length = unfinished(path).filename().string().size();
    for_each_name(path.parent_path(), [&](const fs::path& name) {
      const std::string text = name.string();
      if (text.size() == length && text.starts_with(start) &&
          text.ends_with(PendingFile::kSuffix)) {
        found.push_back(path.parent_path() / name);
      }
    });
    return found;
  }

  const ExportJob& job_;
  fs::path bin_;
  fs::path idx_;
  bool is_removable_ = false;
};

void write_header(const fs::path& idx, size_t id_bytes, uint64_t documents) {
  constexpr uint8_t kInt32 = 4;
  constexpr uint8_t kUint16 = 8;
  Stretch header(idx, 0);
  header.add({"MMIDIDX\0\0", 9});
  header.add_number(uint64_t{1});
  header.add_number(id_bytes == 2 ? kUint16 : kInt32);
  header.add_number(documents);
  header.add_number(documents + 1);
  header.close();
}

void write_stretches(const ExportJob& job, const MegatronFiles& files, TokenStream& stream,
                     Amount at) {
  const uint64_t documents = job.selection.value().documents();
  const size_t id_bytes = megatron_id_bytes(job.index.vocab_size);
  Stretch ids(files.bin(), at.tokens * id_bytes);
  Stretch lengths(files.idx(), kMegatronHeader + 4 * at.documents);
  Stretch starts(files.idx(), kMegatronHeader + 4 * documents + 8 * at.documents);
  Stretch bounds(files.idx(), kMegatronHeader + 12 * documents + 8 * at.documents);
  const auto add_length = [&](uint64_t length) {
    lengths.add_number(narrow<int32_t>(length));
    starts.add_number(at.tokens * id_bytes);
    bounds.add_number(at.documents++);
    at.tokens += length;
  };
  const auto add_ids = [&](std::string_view stored) {
    if (id_bytes == id_bytes_for(job.index.vocab_size)) return ids.add(stored);
    for (uint16_t id = 0; !stored.empty(); stored.remove_prefix(sizeof(id))) {
      std::memcpy(&id, stored.data(), sizeof(id));
      ids.add_number(int32_t{id});
    }
  };
  stream.read(job.piece(job.world.rank(), job.world.size()), add_length, add_ids);
  if (job.world.rank() + 1 == job.world.size()) bounds.add_number(documents);
  for (Stretch* stretch : {&ids, &lengths, &starts, &bounds}) stretch->close();
}

uint64_t sum_before(const World& world, uint64_t own) {
  std::vector<uint64_t> all(world.size());
  all[world.rank()] = own;
  world.sum(all);
  return std::reduce(all.begin(), all.begin() + static_cast<ptrdiff_t>(world.rank()));
}

}  // namespace

void export_megatron(const ExportJob& job) {
  const World& world = job.world;
  MegatronFiles files(job);
  world.on_leader([&] { files.check_free(); });
  job.check_shards();

  TokenStream stream(job.layout, job.index, job.selection.value(), job.memory);
  Amount own;
  world.together([&] {
    stream.read(job.piece(world.rank(), world.size()), [&](uint64_t length) {
      own = {own.documents + 1, own.tokens + length};
      if (length <= INT32_MAX) return;
      throw Error("{} has a document of {}, more than Megatron takes; convert with --max-length",
                  job.layout.folder().string(), format_count(length, "token"));
    });
  });
  const Amount before{sum_before(world, own.documents), sum_before(world, own.tokens)};
  const uint64_t tokens = world.sum(own.tokens);

  world.on_leader([&] {
    files.create();
    write_header(files.idx(), megatron_id_bytes(job.index.vocab_size),
                 job.selection.value().documents());
  });
  world.together([&] {
    job.check_shared(files.idx());
    write_stretches(job, files, stream, before);
  });
  world.on_leader([&] {
    files.commit();
    job.announce(tokens, job.options.output.string() + ".bin and .idx");
  });
}

}  // namespace tokenmill
