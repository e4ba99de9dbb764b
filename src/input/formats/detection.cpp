#include "input/formats/detection.hpp"

#include <algorithm>

#include "core/failed_download.hpp"
#include "core/member_path.hpp"
#include "core/utf8.hpp"
#include "input/bytes/byte_source.hpp"
#include "input/json/json_start.hpp"
#include "storage/file.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// As fs::path's, which would first copy and parse the name.
std::string_view stem_of(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == 0 || name == ".." ? name : name.substr(0, dot);
}

// Text may hold a stray NUL. Binary files and UTF-16 without a byte order mark hold many.
bool looks_binary(std::string_view head) {
  if (head.find('\0') == head.npos) return false;
  const auto nuls = static_cast<size_t>(std::count(head.begin(), head.end(), '\0'));
  return nuls >= 4 && nuls * 512 >= head.size();
}

// A short binary file has too few NUL bytes to go by. Text in a legacy encoding is not UTF-8
// either, but has no control characters other than white space and escapes.
bool looks_like_noise(std::string_view head) {
  if (is_valid_utf8(head.substr(0, character_start(head, head.size() - 1)))) return false;
  const auto controls = static_cast<size_t>(std::ranges::count_if(head, [](uint8_t byte) {
    return byte < '\t' || (byte > '\r' && byte < ' ' && byte != '\x1B');
  }));
  return controls >= 4 && controls * 20 >= head.size();
}

// Such a file is a zip archive of XML.
bool is_office_file(const FileHead& file) {
  const std::string_view member = file.head.substr(std::min<size_t>(30, file.head.size()));
  return file.head.starts_with("PK\x03\x04") &&
         (has_word(".xlsx .xlsm .ods .docx .odt .pptx .epub", file.extension) ||
          member.starts_with("[Content_Types].xml") || member.starts_with("mimetypeapplication/"));
}

void refuse_containers(const FileHead& file) {
  const auto refuse = [&](std::string_view kind, std::string_view advice) {
    throw Error("{} is {}; {}", file.path, kind, advice);
  };
  if (is_office_file(file)) refuse("a workbook or an office document", "save it as CSV or text");
  if (!compression_of(file.head).empty()) refuse("compressed twice", "unpack it once");
  if (file.binary != nullptr && file.binary->needs_random_access && file.is_packed)
    refuse(fmt::format("compressed {}", file.binary->title), "unpack it first");
}

// UTF-16 of Latin text has its NUL bytes all at odd offsets, or all at even ones.
[[noreturn]] void refuse_binary(const FileHead& file) {
  std::array<size_t, 2> nuls{};
  for (size_t at = 0; at < file.head.size(); ++at) nuls.at(at % 2) += file.head[at] == 0 ? 1 : 0;
  const auto [fewer, more] = std::minmax(nuls[0], nuls[1]);
  if (more > 20 * fewer && 8 * more > file.head.size()) {
    throw Error("{} seems to be UTF-16 with no byte order mark; give --encoding UTF-16{}",
                file.path, nuls[1] > nuls[0] ? "LE" : "BE");
  }
  throw Error(
      "{} is binary or UTF-16 (it holds NUL bytes); leave it out, or if it is text, name its "
      "--encoding or its --format",
      file.path);
}

Evidence evidence_for(const InputFormat& format, const FileHead& file, const ReadOptions& options) {
  if (format.evidence != nullptr) return format.evidence(file, options);
  return file.named == &format ? Evidence::extension : Evidence::none;
}

}  // namespace

FileHead::FileHead(std::string_view file_path, std::string_view content,
                   std::string_view packed_with)
    : path(file_path), is_packed(!packed_with.empty()), head(content) {
  name = path.substr(path.rfind('/') + 1);
  if (const size_t at = name.find(kBeforeMember); at != name.npos)
    name.remove_prefix(at + kBeforeMember.size());
  extension = lowercase_ascii(name.substr(stem_of(name).size()));
  is_named_packed = is_among(extension, {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2"});
  if (is_named_packed)
    extension = lowercase_ascii(stem_of(name).substr(stem_of(stem_of(name)).size()));
  named = format_by_extension(extension);
  if (!head.empty()) binary = format_by_signature(head);
}

std::string_view FileHead::text() const { return trimmed(skip_bom(head)); }

std::string_view encoding_by_mark(std::string_view head) {
  using namespace std::string_view_literals;
  if (head.starts_with(kByteOrderMark)) return "UTF-8";
  if (head.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (head.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (head.starts_with("\xFE\xFF")) return "UTF-16BE";
  return {};
}

Ignored reason_to_ignore(const FileHead& file, const ReadOptions& options, bool is_included) {
  const bool is_named_text = file.named == &kTextFormat;
  const Ignored unknown =
      looks_binary(file.head) || !is_valid_utf8(file.head.substr(0, character_start(file.head, 8)))
          ? Ignored::binary
          : Ignored::unknown_text;
  // Wheels, checkpoints and many other files are archives too.
  const InputFormat* const binary = file.binary;
  if (binary != nullptr && binary->is_archive) {
    const bool is_meant = file.named != nullptr ||
                          (binary == &kTarFormat && (file.extension.empty() || file.is_packed));
    return is_meant ? Ignored::no : Ignored::binary;
  }
  if (options.format == &kTextFormat) {
    return is_named_text || !looks_binary(file.head) ? Ignored::no : unknown;
  }
  if (is_included && !looks_binary(file.head)) return Ignored::no;
  // Inside an archive, what lies beside this file of save_to_disk is not known.
  if (file.path.ends_with("state.json") && file.head.find(R"("_data_files")") != file.head.npos) {
    return Ignored::bookkeeping;
  }
  if ((is_named_text || file.named == nullptr) &&
      is_among(lowercase_ascii(stem_of(file.name)), {"readme", "license", "licence"})) {
    return Ignored::bookkeeping;
  }
  if (starts_with_json_records(file.text())) return Ignored::no;
  if (is_named_text && !options.keys.empty()) return unknown;
  const bool is_data = file.named != nullptr || file.is_named_packed || file.is_packed ||
                       binary != nullptr ||
                       (file.extension.empty() && options.keys.empty() &&
                        !looks_binary(file.head) && !looks_like_noise(file.head));
  return is_data ? Ignored::no : unknown;
}

std::optional<std::string> failed_download(const FileHead& file, const ReadOptions& options) {
  if (file.head.empty()) return {};
  if (is_lfs_pointer(file.head)) {
    return "it is a Git LFS pointer, which git lfs pull replaces by the data";
  }
  // A link to a file on a sharing site often gives a page about the file.
  const bool is_link = is_web_url(file.path) && !file.extension.starts_with(".htm");
  const bool may_be_page = options.format == &kTextFormat || file.named == &kTextFormat ||
                           (file.named == nullptr && !is_link);
  if (is_web_page(file.head) && (!may_be_page || file.is_named_packed) && !file.is_packed) {
    return "it is a web page";
  }
  const InputFormat* const binary = file.binary;
  if (file.named != nullptr && file.named->has_signature != nullptr && binary == nullptr) {
    return fmt::format("it does not start as {} does", file.named->title);
  }
  // A browser may have unpacked it. A server's error message is short, and has no line end.
  if (file.is_named_packed && !file.is_packed && binary == nullptr &&
      (looks_binary(file.head) || (file.head.size() < 1024 && !file.head.ends_with('\n')))) {
    return "it is not compressed as its name says";
  }
  return {};
}

const InputFormat& detect_format(const FileHead& file, const ReadOptions& options) {
  refuse_containers(file);
  if (file.binary != nullptr) return *file.binary;
  if (file.head.empty()) return kTextFormat;
  if (options.format != nullptr && options.format->has_signature != nullptr &&
      options.format != &kParquetFormat) {
    throw Error("{} does not start as {} does; leave out the file or --format", file.path,
                options.format->title);
  }
  if (options.format != nullptr) return *options.format;
  if (looks_binary(file.head)) refuse_binary(file);
  std::array<Evidence, kInputFormats.size()> evidence{};
  std::ranges::transform(kInputFormats, evidence.begin(),
                         [&](auto* format) { return evidence_for(*format, file, options); });
  return *kInputFormats.at(std::ranges::max_element(evidence) - evidence.begin());
}

}  // namespace tokenmill
