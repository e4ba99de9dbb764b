#include "storage/remote/upload.hpp"

#include <fmt/ranges.h>
#include <vector>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/machine.hpp"
#include "storage/remote/in_parallel.hpp"
#include "storage/remote/s3.hpp"
#include "storage/remote/store.hpp"

namespace tokenmill {
namespace {

// One connection to S3 carries less than a rank writes, so larger files go in several parts at
// once.
constexpr uint64_t kPartSize = 16 * kMiB;

// The CRC-32 as S3 takes it: four bytes, the highest first, in base64.
std::string checksum_of(const File& source, ByteRange range) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  uint32_t crc = 0;
  std::string block;
  for (uint64_t at = range.begin; at < range.end; at += 64 * kKiB) {
    block.resize(std::min(64 * kKiB, range.end - at));
    block.resize(source.read_at(at, block));
    crc = transport().crc32(crc, block);
  }
  std::string text;
  for (int shift = 30; shift >= 0; shift -= 6)
    text += kDigits[(uint64_t{crc} << 4U) >> shift & 63U];
  return text + "==";
}

HttpCall call_to_put(const std::string& url, const File& source, ByteRange range,
                     const std::string& checksum) {
  HttpCall call{"write " + url, {.method = "PUT", .url = ""}};
  call.request.headers = {"x-amz-checksum-crc32: " + checksum};
  call.request.body_size = range.size();
  call.request.read_body = [&source, range](uint64_t offset, std::span<char> buffer) {
    if (source.read_at(range.begin + offset, buffer) == buffer.size()) return;
    throw IoError("{} was cut short before its upload; give a --scratch that nothing else cleans",
                  source.path().string());
  };
  return call;
}

// An attempt whose answer was lost may have landed, and then the next one is refused.
void check_published(const std::string& url, const HttpResponse& response,
                     const std::string& note) {
  if (response.is_ok()) return;
  if (response.status == 412 || response.status == 404) {
    const std::optional<ObjectStatus> found = s3_store().stat(url);
    if (found && found->note == note) return;
  }
  if (response.status != 412) s3_store().refuse("write " + url, response);
  throw Error("another job has written {}; when no other is running, run the same command again",
              url);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    escaped += byte == '&' ? "&amp;" : (byte == '<' ? "&lt;" : std::string(1, byte));
  }
  return escaped;
}

}  // namespace

std::string make_note(ByteRange bulk) {
  return fmt::format("{}:{}-{}", format_hash(random_token()), bulk.begin, bulk.end);
}

ByteRange bulk_in(std::string_view note) {
  const std::string_view range = note.substr(note.find(':') + 1);
  const auto begin = parse_count(range.substr(0, range.find('-')));
  const auto end = parse_count(range.substr(range.find('-') + 1));
  return begin && end && *begin < *end ? ByteRange{*begin, *end} : ByteRange();
}

void upload_file(const File& source, const std::string& url, const UploadOptions& options) {
  const uint64_t size = source.stamp().size;
  const std::string note = make_note(options.bulk);
  if (size <= kPartSize) {
    HttpCall call = call_to_put(url, source, {0, size}, checksum_of(source, {0, size}));
    call.request.headers.push_back("x-amz-meta-tokenmill: " + note);
    if (url.ends_with(".html")) call.request.headers.emplace_back("Content-Type: text/html");
    if (options.must_be_new) call.request.headers.emplace_back("If-None-Match: *");
    return check_published(url, send_to_s3(S3Url::parse(url), {}, call), note);
  }
  const MultipartUpload upload(url, MultipartUpload::begin(url, note));
  const uint64_t part_size = std::max(kPartSize, divide_up(size, MultipartUpload::kMaxParts));
  std::vector<std::string> entries(divide_up(size, part_size));
  const auto send = [&](uint64_t part) {
    entries[part] = upload.send_part(part + 1, source,
                                     {part * part_size, std::min(size, (part + 1) * part_size)});
  };
  in_parallel(entries.size(), send, MultipartUpload::kPartsAtOnce);
  upload.complete(fmt::format("{}", fmt::join(entries, "")), note, options.must_be_new);
}

std::string MultipartUpload::begin(const std::string& url, const std::string& note) {
  HttpCall call{"write " + url, {.method = "POST", .url = ""}};
  call.request.headers = {"x-amz-checksum-algorithm: CRC32", "x-amz-meta-tokenmill: " + note};
  XmlElements answer;
  const HttpResponse response = send_for_xml(S3Url::parse(url), {{"uploads", ""}}, call, answer);
  std::string id = xml_text(answer, "UploadId");
  if (!response.is_ok() || id.empty()) s3_store().refuse(call.task, response);
  return id;
}

std::string MultipartUpload::send_part(uint64_t number, const File& source, ByteRange range) const {
  const std::string checksum = checksum_of(source, range);
  const HttpCall call = call_to_put(url_, source, range, checksum);
  const HttpResponse response = send_to_s3(
      S3Url::parse(url_), {{"partNumber", std::to_string(number)}, {"uploadId", id_}}, call);
  if (!response.is_ok()) s3_store().refuse(call.task, response);
  return fmt::format(
      "<Part><ChecksumCRC32>{}</ChecksumCRC32><ETag>{}</ETag><PartNumber>{}</PartNumber></Part>",
      checksum, xml_escaped(response.header("etag")), number);
}

void MultipartUpload::complete(std::string_view entries, const std::string& note,
                               bool must_be_new) const {
  const std::string body = fmt::format(
      R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{}</CompleteMultipartUpload>)",
      entries);
  HttpCall call{"write " + url_, {.method = "POST", .url = ""}};
  call.request.headers = {"Content-Type: application/xml"};
  if (must_be_new) call.request.headers.emplace_back("If-None-Match: *");
  set_body(call, body);
  XmlElements answer;
  check_published(url_, send_for_xml(S3Url::parse(url_), {{"uploadId", id_}}, call, answer), note);
}

// One page holds more than a killed job leaves, up to a thousand ranks. The next run takes more.
void abort_uploads(const std::string& prefix) {
  const S3Url place = S3Url::parse(prefix);
  XmlElements page;
  const HttpResponse response = send_for_xml(
      {place.bucket, ""}, {{"prefix", place.key}, {"uploads", ""}}, {"list " + prefix}, page);
  if (!response.is_ok()) return;
  std::vector<std::pair<std::string, std::string>> uploads;
  std::pair<std::string, std::string> upload;
  for (const auto& [path, text] : page) {
    if (path == "Upload/Key") upload.first = text;
    if (path == "Upload/UploadId") upload.second = text;
    if (path == "Upload" && upload.first.starts_with(place.key)) uploads.push_back(upload);
  }
  in_parallel(uploads.size(), [&](uint64_t number) {
    const auto& [key, id] = uploads[number];
    send_to_s3({place.bucket, key}, {{"uploadId", id}},
               {"abort an upload to " + prefix, {.method = "DELETE", .url = ""}});
  });
}

}  // namespace tokenmill
