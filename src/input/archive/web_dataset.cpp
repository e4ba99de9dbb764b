#include "input/archive/web_dataset.hpp"

#include "input/formats/detection.hpp"

namespace tokenmill {
namespace {

// A larger JSON file is a corpus of its own, and is streamed.
constexpr uint64_t kMaxRecordBytes = kMiB;
constexpr size_t kMaxMembers = 1000;

std::string_view key_of(std::string_view name) {
  return name.substr(0, name.find('.', name.rfind('/') + 1));
}

bool is_image(const ArchiveEntry& entry) {
  return entry.kind == ArchiveEntry::Kind::file &&
         has_word(".jpg .jpeg .png .webp .gif .bmp .tif .tiff",
                  FileHead(entry.name, "").extension) &&
         !FileHead(entry.name, "").is_named_packed;
}

bool is_record(const ArchiveEntry& entry) {
  return entry.kind == ArchiveEntry::Kind::file && entry.size <= kMaxRecordBytes &&
         lowercase_ascii(entry.name).ends_with(".json");
}

}  // namespace

bool WebDatasetSample::can_start_with(const ArchiveEntry& entry) {
  return is_image(entry) || is_record(entry);
}

WebDatasetSample::WebDatasetSample(MemberStream& members, const ReadOptions& options,
                                   const ReadMemory& memory) {
  const std::string key(key_of(members.peek()->name));
  for (const ArchiveEntry* entry = nullptr; images.size() + others.size() < kMaxMembers &&
                                            (entry = members.peek()) != nullptr &&
                                            key_of(entry->name) == key;) {
    const InputFormat* const format = FileHead(entry->name, "").named;
    if (is_record(*entry) && !record) {
      record = hold(members, memory);
    } else if (is_image(*entry) && entry->size <= options.max_record_size) {
      images.push_back(hold(members, memory));
    } else if (format != nullptr && format != &kTextFormat) {
      return;  // It has records of its own.
    } else {
      bytes += entry->size;
      others.push_back(members.take().name);
    }
  }
}

WebDatasetSample::Member WebDatasetSample::hold(MemberStream& members, const ReadMemory& memory) {
  Member member{members.take(), {}};
  const std::string path = members.path_of(member.entry.name);
  bytes += member.entry.size;
  memory_held += member.entry.size;
  if (memory_held > memory.for_record() / 2) {
    memory.refuse_record(fmt::format("{}: a sample of {}", path, format_size(memory_held)),
                         6 * memory_held, 0);
  }
  // One more byte is asked for, since a zip's checksum is checked at the end.
  std::string& content = member.content;
  content.resize(member.entry.size + 1);
  size_t size = 0;
  try {
    while (size < content.size()) {
      const size_t count = members.read(std::span(content).subspan(size));
      if (count == 0) break;
      size += count;
    }
    if (size != member.entry.size)
      throw DamagedInput("it is not of the size that its header gives");
  } catch (const DamagedInput& fault) {
    if (!damage) damage = fmt::format("its member {}: {}", member.entry.name, fault.what());
  }
  content.resize(size);
  return member;
}

}  // namespace tokenmill
