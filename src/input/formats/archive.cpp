#include <deque>
#include <memory>

#include "core/hash.hpp"
#include "input/archive/member_stream.hpp"
#include "input/archive/web_dataset.hpp"
#include "input/file_opener.hpp"
#include "input/formats/detection.hpp"
#include "input/plugins.hpp"

namespace tokenmill {
namespace {

// The window and parsers that read the members.
constexpr uint64_t kMemberReaderMemory = 3 * kMiB;
// As in a tar, so that positions are near the archive's own offsets, and its weight fits them.
constexpr uint64_t kBetweenMembers = 768;

/// tar and zip: each member is read as a file of its own format, by a FileOpener of its own.
///
/// Positions count through the content of all members, laid end to end. They only divide the work.
/// A document's origin is its member and the offset in that.
class ArchiveReader final : public FormatReader {
 public:
  ArchiveReader(ReadContext& context, bool is_zip) : context_(context), is_zip_(is_zip) {}

  bool start(const FileHead& file, InputShape& shape) override;
  void open(uint64_t begin, uint64_t end) override;
  bool next(Record& record) override;

  void shrink() override {
    if (member_.reader != nullptr) member_.reader->shrink();
    if (opener_) opener_->context().maker.shrink();
  }

  void close() override {
    member_ = {};
    if (opener_) opener_->close();
    sample_.reset();
    members_.reset();
    ignored_.clear();
    is_in_member_ = false;
  }

 private:
  void take_member();
  void take_sample();
  void open_member(const ArchiveEntry& entry, ByteSource source);
  bool next_in_member(Record& record);
  bool leave_member(Record& record);
  void set_origin(std::string_view name);

  ReadContext& context_;
  bool is_zip_;
  bool is_included_ = false;  // --include matches the archive itself.
  std::optional<MemberStream> members_;
  std::optional<FileOpener> opener_;
  FileOpener::Opened member_;
  std::optional<WebDatasetSample> sample_;
  std::deque<std::string> ignored_;
  InnerOrigin origin_;
  uint64_t begin_ = 0;
  uint64_t member_start_ = 0;
  uint64_t member_span_ = 0;
  uint64_t lent_memory_ = 0;
  std::optional<uint64_t> member_offset_;  // In the input's own file.
  bool is_in_member_ = false;
};

bool ArchiveReader::start(const FileHead& file, InputShape& shape) {
  ReadMemory& memory = context_.memory;
  memory.take_for_file(
      memory.for_file() + memory_to_load(InputPlugin::archive) + kMemberReaderMemory,
      std::string(file.path) + ": reading an archive");
  is_included_ = context_.options.selection.includes(context_.inputs.name(context_.window.input()));
  shape.is_sequential = true;
  if (is_zip_) shape.weight *= 3;  // As text usually unpacks.
  return true;
}

void ArchiveReader::open(uint64_t begin, uint64_t /*end*/) {
  begin_ = begin;
  member_start_ = 0;
  members_.emplace(context_, is_zip_);
  if (!opener_) opener_.emplace(context_);
}

void ArchiveReader::set_origin(std::string_view name) {
  origin_.path = members_->path_of(name);
  origin_.member_bytes = name.size();
  origin_.key = (hash_bytes(origin_.path) + member_start_) | uint64_t{1} << 63U;
  origin_.attachments.clear();
  origin_.is_ignored = origin_.counts_rows = false;
  origin_.offset = 0;
}

void ArchiveReader::open_member(const ArchiveEntry& entry, ByteSource source) {
  set_origin(entry.name);
  const FileSelection& selection = context_.options.selection;
  lent_memory_ = context_.memory.for_file();
  const uint64_t held =
      saturating_sub(lent_memory_, resident_plugin_memory()) + (sample_ ? sample_->memory_held : 0);
  member_ = opener_->open_member(
      {context_.window.input(), origin_.path, entry.name, selection.includes(entry.name), held},
      std::move(source));
  Window& window = opener_->context().window;
  const bool is_as_stored = !window.has_filters() && !context_.window.is_filtered();
  member_offset_ = is_as_stored ? entry.offset : std::nullopt;
  if (member_.shape.ignored != Ignored::no) {
    ignored_.push_back(entry.name);
    member_start_ += member_span_;
    return;
  }
  // What the part does not need is not parsed, if the positions that it takes are known.
  if (!window.has_filters() && kInputFormats.at(member_.shape.format) != &kArrowFormat &&
      member_start_ + member_span_ < begin_) {
    member_start_ += member_span_ + kBetweenMembers;
    return;
  }
  if (member_.reader != nullptr) member_.reader->open(0, InputList::kOpenEnd);
  is_in_member_ = true;
}

void ArchiveReader::take_member() {
  const ArchiveEntry entry = members_->take();
  const FileSelection& selection = context_.options.selection;
  member_span_ = entry.size;
  if (!selection.included.empty() && !is_included_ && !selection.includes(entry.name)) {
    member_start_ += entry.size;
  } else if (entry.kind != ArchiveEntry::Kind::file) {
    ignored_.push_back(entry.name + ".(link)");
  } else {
    open_member(entry, [this](std::span<char> buffer) { return members_->read(buffer); });
  }
}

void ArchiveReader::take_sample() {
  const WebDatasetSample& sample = sample_.emplace(*members_, context_.options, context_.memory);
  const FileSelection& selection = context_.options.selection;
  const auto is_selected = [&](const std::string& name) {
    return selection.included.empty() || is_included_ || selection.includes(name);
  };
  std::ranges::copy_if(sample.others, std::back_inserter(ignored_), is_selected);
  member_span_ = sample.bytes;
  if (!sample.record || !is_selected(sample.record->entry.name)) {
    for (const auto& image : sample.images) {
      if (is_selected(image.entry.name)) ignored_.push_back(image.entry.name);
    }
    member_start_ += member_span_;
    return;
  }
  open_member(sample.record->entry, [&sample, rest = std::string_view(sample.record->content)](
                                        std::span<char> buffer) mutable {
    if (sample.damage) throw DamagedInput("{}", *sample.damage);
    const size_t count = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(count);
    return count;
  });
  for (const auto& [entry, content] : sample.images) {
    origin_.attachments.push_back(
        {entry.name, content, context_.window.is_filtered() ? std::nullopt : entry.offset});
  }
}

bool ArchiveReader::next_in_member(Record& record) {
  if (member_.reader == nullptr || !member_.reader->next(record)) return false;
  origin_.offset = record.inner != nullptr ? record.inner->offset : record.position.offset;
  origin_.counts_rows = record.inner != nullptr;
  member_span_ = std::max(member_span_, record.position.offset + 1);
  record.position.offset += member_start_;
  record.memory += saturating_sub(opener_->context().memory.for_file(), lent_memory_);
  record.inner = &origin_;

  if (!member_offset_) record.spans.clear();
  for (SourceSpan& span : record.spans) span.place.offset += *member_offset_;
  for (const Attachment& image : origin_.attachments) {
    if (!image.offset || !context_.gives_spans()) continue;
    record.spans.push_back({image.content, {*image.offset, image.content.size()}});
  }
  return true;
}

// True if `record` then stands for the damage that ended the member.
bool ArchiveReader::leave_member(Record& record) {
  Window& window = opener_->context().window;
  window.reach(Window::kKeepNothing, UINT64_MAX);
  member_start_ += std::max(member_span_, window.end()) + kBetweenMembers;
  is_in_member_ = false;
  if (!window.damage()) return false;
  record.reset();
  record.position = {window.input(), member_start_ - 1};
  origin_.offset = window.end();
  record.inner = &origin_;
  record.reject(Drop("damaged"),
                sample_ && sample_->damage
                    ? *sample_->damage
                    : fmt::format("its member {}: {}", origin_.member(), *window.damage()));
  return true;
}

bool ArchiveReader::next(Record& record) {
  for (;;) {
    if (is_in_member_ && (next_in_member(record) || leave_member(record))) return true;
    if (!ignored_.empty()) {
      set_origin(ignored_.front());
      ignored_.pop_front();
      origin_.is_ignored = true;
      record.reset();
      record.position = {context_.window.input(), member_start_};
      record.inner = &origin_;
      member_start_ += kBetweenMembers;
      return true;
    }
    sample_.reset();
    const ArchiveEntry* const entry = members_->peek();
    if (entry == nullptr) return false;
    if (!context_.options.keys.empty() && WebDatasetSample::can_start_with(*entry)) {
      take_sample();
    } else {
      take_member();
    }
  }
}

// The magic is followed by a NUL, or by two spaces and a NUL.
bool starts_as_tar(std::string_view head) {
  using namespace std::string_view_literals;
  const std::string_view magic = head.substr(std::min<size_t>(257, head.size()));
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);
}

bool starts_as_zip(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

constexpr std::string_view kOptionsOfMembers =
    "field records delimiter header quoting document separator cut-text-at max-record-size "
    "encoding";

}  // namespace

constinit const InputFormat kTarFormat{.name = "tar",
                                       .title = "tar",
                                       .extensions = ".tar .tgz .tbz2 .txz .tzst",
                                       .options = kOptionsOfMembers,
                                       .has_signature = starts_as_tar,
                                       .make_reader = make_format_reader<ArchiveReader, false>,
                                       .is_schemaless = true,
                                       .advised_memory = 16 * kMiB,
                                       .is_archive = true};

constinit const InputFormat kZipFormat{.name = "zip",
                                       .title = "zip",
                                       .extensions = ".zip",
                                       .options = kOptionsOfMembers,
                                       .has_signature = starts_as_zip,
                                       .make_reader = make_format_reader<ArchiveReader, true>,
                                       .is_schemaless = true,
                                       .advised_memory = 16 * kMiB,
                                       .is_archive = true,
                                       .needs_random_access = true};

}  // namespace tokenmill
