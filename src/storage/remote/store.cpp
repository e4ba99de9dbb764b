#include "storage/remote/store.hpp"

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

struct SentRange {
  uint64_t offset = 0;
  uint64_t object_size = 0;
};

// From "Content-Range: bytes 100-199/5000", or else from the length of a whole body.
std::optional<SentRange> sent_range(const HttpResponse& response) {
  const std::string_view range = response.header("content-range");
  if (range.empty()) {
    const auto size = parse_count(response.header("content-length"));
    return size && response.status == 200 ? std::optional(SentRange{0, *size}) : std::nullopt;
  }
  const size_t start = range.find(' ') + 1;
  const auto offset = parse_count(range.substr(start, range.find('-') - start));
  const auto size = parse_count(range.substr(range.rfind('/') + 1));
  return offset && size ? std::optional(SentRange{*offset, *size}) : std::nullopt;
}

[[noreturn]] void throw_no_ranges(const std::string& url) {
  throw Error(
      "the server of {} does not give byte ranges and a length, which ranks need to share and "
      "resume it; download it to a file",
      without_secrets(url));
}

}  // namespace

uint64_t version_of_etag(std::string_view etag) {
  if (etag.starts_with("W/")) etag.remove_prefix(2);
  if (etag.size() >= 2 && etag.front() == '"') etag = etag.substr(1, etag.size() - 2);
  return etag.empty() ? 0 : hash_bytes(etag) | 1U;
}

Store& store_of(std::string_view url) {
  if (is_s3_url(url)) return s3_store();
  return is_hub_url(url) ? hub_store() : web_store();
}

uint64_t Store::version_of(const std::string& /*url*/, const HttpResponse& response) {
  const std::string_view etag = response.header("etag");
  return version_of_etag(etag.empty() ? response.header("last-modified") : etag);
}

// A GET of one byte, unlike a HEAD, works with a signed URL, proves that ranges work, and has a
// body that explains a failure.
std::optional<ObjectStatus> Store::stat(const std::string& url) {
  HttpCall call{"read " + without_secrets(url)};
  call.request.headers = {"Range: bytes=0-0"};
  call.request.on_body = [](const HttpResponse& head, std::string_view /*bytes*/) {
    return head.header("content-length") == "1";
  };
  const HttpResponse response = send(url, call);
  if (response.status == 416) return ObjectStatus();  // It is empty.
  if (!response.is_ok() && is_missing(response)) return {};
  if (!response.is_ok()) refuse(call.task, response);
  const std::optional<SentRange> range = sent_range(response);
  if (!range || (range->object_size > 1 && response.header("content-range").empty())) {
    throw_no_ranges(url);
  }
  if (range->object_size == 0) return ObjectStatus();
  return ObjectStatus{{range->object_size, version_of(url, response)},
                      std::string(response.header("x-amz-meta-tokenmill"))};
}

// Each answer's version is compared with the listed one. Unlike If-Match, that needs no support
// from the server.
void Store::read(const std::string& url, FileStamp stamp, uint64_t offset, std::span<char> buffer,
                 const std::function<void()>& poll) {
  const auto throw_changed = [&] {
    throw IoError(
        "{} changed while it was being read; when it is complete, run the same command "
        "again",
        without_secrets(url));
  };
  size_t done = 0;
  bool is_checked = false;
  HttpCall call{"read " + without_secrets(url)};
  call.request.poll = poll;
  call.progress = [&] { return done; };
  call.prepare = [&](HttpRequest& request) {
    is_checked = false;
    done = std::min(done, buffer.size() - 1);
    request.headers.push_back(
        fmt::format("Range: bytes={}-{}", offset + done, offset + buffer.size() - 1));
  };
  call.request.on_body = [&](const HttpResponse& head, std::string_view bytes) {
    if (!std::exchange(is_checked, true)) {
      const std::optional<SentRange> range = sent_range(head);
      if (range && FileStamp{range->object_size, version_of(url, head)} != stamp) throw_changed();
      if (!range || range->offset != offset + done) throw_no_ranges(url);
    }
    const size_t taken = bytes.copy(buffer.data() + done, buffer.size() - done);
    done += taken;
    return taken == bytes.size();
  };
  call.find_fault = [&](const HttpResponse& response) {
    return response.is_ok() && done < buffer.size() ? "the answer is cut short" : "";
  };
  const HttpResponse response = send(url, call);
  if (response.status == 416) throw_changed();
  if (!response.is_ok()) refuse(call.task, response);
}

}  // namespace tokenmill
