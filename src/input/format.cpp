#include "input/format.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/utf8.hpp"
#include "input/bytes/byte_source.hpp"
#include "input/json/json_scanner.hpp"
#include "storage/file.hpp"

namespace tokenmill {
namespace {

using namespace std::string_view_literals;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::optional<Format> format_by_name(std::string_view extension) {
  if (is_among(extension, {".txt", ".text", ".md"})) return Format::text;
  if (is_among(extension, {".jsonl", ".ndjson", ".jsonlines", ".jl"})) return Format::jsonl;
  if (extension == ".json") return Format::json;
  if (extension == ".csv") return Format::csv;
  if (is_among(extension, {".tsv", ".tab"})) return Format::tsv;
  if (is_among(extension, {".parquet", ".pq"})) return Format::parquet;
  return {};
}

// The magic is followed by the start of a page header or of the footer.
bool is_parquet(std::string_view head) {
  return head.starts_with("PAR1") && head.size() > 4 && head[4] >= 0 && head[4] < ' ' &&
         head[4] != '\n' && head[4] != '\r' && head[4] != '\t';
}

// Whether `text` is `bracket`, then any white space, then `next`.
bool opens(std::string_view text, char bracket, char next) {
  return text.starts_with(bracket) && trimmed(text.substr(1)).starts_with(next);
}

bool opens_records(std::string_view text) {
  return opens(text, '{', '"') ||
         (text.starts_with('[') && opens(trimmed(text.substr(1)), '{', '"'));
}

// Text may hold a stray NUL. Binary files and UTF-16 without a byte order mark hold many.
bool looks_binary(std::string_view head) {
  const auto nuls = static_cast<size_t>(std::count(head.begin(), head.end(), '\0'));
  return nuls >= 4 && nuls * 512 >= head.size();
}

std::string_view solid_start(std::string_view head) {
  while (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  return trimmed(head);
}

void refuse_containers(const FileHead& file) {
  const auto refuse = [&](std::string_view kind, std::string_view advice) {
    throw Error("{} is {}; {}", file.path, kind, advice);
  };
  if (file.head.starts_with("PK\x03\x04"))
    refuse("a zip archive or a workbook", "unpack it, or save it as CSV");
  if (file.head.size() > 262 && file.head.substr(257, 5) == "ustar" && looks_binary(file.head)) {
    refuse("a tar archive", "unpack it first");
  }
  if (!compression_of(file.head).empty()) refuse("compressed twice", "unpack it once");
  if (file.is_packed && is_parquet(file.head)) refuse("compressed Parquet", "unpack it first");
}

// JSON Lines unless a value is an array of records or goes on past its line. A first line that is
// broken, with a record on the next, is a bad record.
Format kind_of_json(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view next = text.substr(line.size());
  JsonScanner scanner;
  scanner.scan(line);
  if (text.starts_with('[')) {
    return scanner.is_done() && trimmed(next).starts_with('{') ? Format::jsonl : Format::json;
  }
  if (!text.starts_with('{') || next.empty() || scanner.is_in_string()) return Format::jsonl;
  if (scanner.is_done()) return Format::jsonl;
  return next.starts_with("\n{\"") && !trimmed(line).ends_with('[') ? Format::jsonl : Format::json;
}

// Most lines are about as long as the longest, and stop in the middle of a sentence.
bool looks_wrapped(std::string_view head) {
  std::vector<size_t> open_lengths;
  size_t lines = 0;
  for (size_t end = 0; (end = head.find('\n')) != std::string_view::npos;
       head.remove_prefix(end + 1)) {
    const std::string_view line = trimmed(head.substr(0, end));
    if (line.empty()) continue;
    ++lines;
    if (".!?\"')"sv.find(line.back()) != std::string_view::npos) continue;
    open_lengths.push_back(line.size() - static_cast<size_t>(std::count_if(line.begin(), line.end(),
                                                                           is_continuation)));
  }
  if (open_lengths.size() < 8) return false;
  std::sort(open_lengths.begin(), open_lengths.end());
  const size_t width = open_lengths[open_lengths.size() * 9 / 10];
  const auto full = std::count_if(open_lengths.begin(), open_lengths.end(), [&](size_t length) {
    return length + 12 >= width && length <= width + 4;
  });
  return width >= 50 && width <= 120 && 2 * static_cast<size_t>(full) > lines;
}

}  // namespace

FileHead::FileHead(std::string_view file_path, std::string_view content,
                   std::string_view packed_with)
    : path(file_path), is_packed(!packed_with.empty()), head(content) {
  const fs::path name = lowercase_ascii(path.substr(path.rfind('/') + 1));
  is_named_packed =
      is_among(name.extension().native(), {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2"});
  extension = (is_named_packed ? name.stem() : name).extension();
}

std::string_view encoding_by_mark(std::string_view head) {
  if (head.starts_with(kByteOrderMark)) return "UTF-8";
  if (head.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (head.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (head.starts_with("\xFE\xFF")) return "UTF-16BE";
  return {};
}

bool is_data(const FileHead& file, const ReadOptions& options) {
  const std::string name = lowercase_ascii(fs::path(file.path).stem().native());
  const std::optional<Format> named = format_by_name(file.extension);
  if (options.format == Format::text) return named == Format::text || !looks_binary(file.head);
  if (is_among(name,
               {"readme", "license", "licence", "dataset_info", "dataset_infos", "_success"})) {
    return false;
  }
  if (named == Format::text && !options.keys.empty()) return opens_records(solid_start(file.head));
  if (named || file.is_named_packed || file.is_packed || is_parquet(file.head)) return true;
  return opens_records(solid_start(file.head)) ||
         (file.extension.empty() && options.keys.empty() && !looks_binary(file.head));
}

std::optional<std::string> failed_download(const FileHead& file, const ReadOptions& options) {
  if (file.head.empty()) return {};
  const std::string_view text = solid_start(file.head);
  if (text.starts_with("version https://git-lfs.github.com/spec/")) {
    return "it is a Git LFS pointer, which git lfs pull replaces by the data";
  }
  const std::optional<Format> named = format_by_name(file.extension);
  const std::string start = lowercase_ascii(text.substr(0, 200));
  const bool is_page = start.starts_with("<!doctype html") || start.starts_with("<html") ||
                       (start.starts_with("<?xml") && start.find("<error>") != std::string::npos);
  const bool may_be_page = options.format == Format::text || !named;
  if (is_page && (!may_be_page || file.is_named_packed) && !file.is_packed)
    return "it is a web page";
  if (named == Format::parquet && !is_parquet(file.head))
    return "it does not start as Parquet does";
  // A browser may have unpacked it. A server's complaint is short, and has no line end.
  if (file.is_named_packed && !file.is_packed && !is_parquet(file.head) &&
      (looks_binary(file.head) || (file.head.size() < 1024 && !file.head.ends_with('\n')))) {
    return "it is not compressed as its name says";
  }
  return {};
}

Format detect_format(const FileHead& file, const ReadOptions& options) {
  refuse_containers(file);
  if (is_parquet(file.head)) return Format::parquet;
  if (file.head.empty()) return Format::text;
  const std::string_view text = solid_start(file.head);
  if (options.format) return *options.format;
  if (looks_binary(file.head)) {
    throw Error(
        "{} is binary or UTF-16 (it holds NUL bytes); leave it out, or give --encoding or --format",
        file.path);
  }
  const std::optional<Format> named = format_by_name(file.extension);
  if (options.unit != DocumentUnit::line && named != Format::jsonl) return Format::text;
  if (opens_records(text) || named == Format::jsonl || named == Format::json)
    return kind_of_json(text);
  if (named == Format::csv || named == Format::tsv) return *named;
  // The first line may be the tail of a record, as `split` leaves it.
  if (opens(text.substr(text.find('\n') + 1), '{', '"')) return Format::jsonl;
  const bool wants_fields = !options.keys.empty() || !options.text.is_one_field() ||
                            options.text.fields[0] != kDefaultField;
  return wants_fields && !named ? Format::jsonl : Format::text;
}

std::optional<std::string> doubt_about_text(const FileHead& file, const ReadOptions& options) {
  if (file.head.empty() && !file.is_packed &&
      (file.is_named_packed || format_by_name(file.extension) == Format::parquet)) {
    return fmt::format("warning: {} has no bytes at all; its download may have failed", file.path);
  }
  const bool by_line = options.unit == DocumentUnit::line;
  if ((by_line || options.unit == DocumentUnit::paragraph) &&
      file.head.find('\n') == std::string_view::npos &&
      file.head.find('\r') < saturating_sub(file.head.size(), 1)) {
    return fmt::format(
        "warning: {} ends lines with CR alone, and only LF ends a line; "
        R"(use --separator '\r' to part it there)",
        file.path);
  }
  if (!by_line || !looks_wrapped(file.head)) return {};
  return fmt::format(
      "warning: {} looks like wrapped prose, and each of its lines becomes a document; you may "
      "want --document paragraph or file",
      file.path);
}

}  // namespace tokenmill
