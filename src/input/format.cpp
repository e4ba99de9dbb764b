#include "tokenmill/input/format.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>

#include "tokenmill/core/error.hpp"
#include "tokenmill/core/file.hpp"
#include "tokenmill/core/utf8.hpp"

namespace tokenmill {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  std::string_view advice;
};

constexpr std::array kSignatures{
    Signature{"\x1F\x8B"sv, "compressed with gzip", "unpack it first"},
    Signature{"\x28\xB5\x2F\xFD"sv, "compressed with zstd", "unpack it first"},
    Signature{"\xFD\x37zXZ\0"sv, "compressed with xz", "unpack it first"},
    Signature{"PK\x03\x04"sv, "a zip archive", "unpack it first"},
    Signature{"PAR1\x15"sv, "Parquet", "write it as JSON Lines first"},
    Signature{"\xFF\xFE"sv, "UTF-16", "convert it with iconv -f UTF-16 -t UTF-8"},
    Signature{"\xFE\xFF"sv, "UTF-16", "convert it with iconv -f UTF-16 -t UTF-8"},
};

[[noreturn]] void refuse(std::string_view path, std::string_view kind, std::string_view advice) {
  throw Error("{} is {}, and only UTF-8 text and JSON Lines can be read; {}", path, kind, advice);
}

void refuse_known_signatures(std::string_view path, std::string_view head) {
  for (const Signature& signature : kSignatures) {
    if (head.starts_with(signature.bytes)) refuse(path, signature.kind, signature.advice);
  }
  if (head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY")) {
    refuse(path, "compressed with bzip2", "unpack it first");
  }
}

// Whether `text` is `bracket`, then any white space, then `next`.
bool opens(std::string_view text, char bracket, char next) {
  return text.starts_with(bracket) && trimmed(text.substr(1)).starts_with(next);
}

// Text may hold a stray NUL. Binary files and UTF-16 without a byte order mark hold many.
bool looks_binary(std::string_view head) {
  const auto nuls = static_cast<size_t>(std::count(head.begin(), head.end(), '\0'));
  return nuls >= 4 && nuls * 512 >= head.size();
}

}  // namespace

std::string read_head(std::string_view path) {
  std::string head(4 * kKiB, '\0');
  head.resize(File::open(path).read_at(0, head));
  return head;
}

Format detect_format(std::string_view path, std::string_view head, const ReadOptions& options) {
  refuse_known_signatures(path, head);
  if (options.format) return *options.format;
  if (looks_binary(head)) {
    refuse(path, "binary or UTF-16 (it holds NUL bytes)",
           "leave it out, convert it with iconv, or name its format with --format");
  }
  const std::string extension = lowercase_ascii(std::filesystem::path(path).extension().native());
  const bool named_jsonl = extension == ".jsonl" || extension == ".ndjson";
  if (options.unit != DocumentUnit::line && !named_jsonl) return Format::text;
  if (extension == ".csv" || extension == ".tsv") {
    refuse(path, "a table", "write it as JSON Lines, or read whole rows with --format text");
  }

  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  head = trimmed(head);
  const bool named_json = named_jsonl || extension == ".json";
  if (head.starts_with('[') && (extension == ".json" || opens(trimmed(head.substr(1)), '{', '"'))) {
    refuse(path, "one JSON array", "write one object a line, as jq -c '.[]' does");
  }
  const bool object = opens(head, '{', '"');
  if (object && head.find('\n') < head.find('"')) {
    refuse(path, "indented JSON", "write one object a line, as jq -c . does");
  }
  // The first line may be the tail of a record, as `split` leaves it.
  if (named_json || object || opens(head.substr(head.find('\n') + 1), '{', '"'))
    return Format::jsonl;
  const bool named_text = extension == ".txt" || extension == ".text" || extension == ".md";
  return options.field != kDefaultField && !named_text ? Format::jsonl : Format::text;
}

}  // namespace tokenmill
