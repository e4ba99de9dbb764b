#include "storage/remote/s3.hpp"

#include <algorithm>
#include <mutex>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "storage/remote/credentials.hpp"
#include "storage/remote/settings.hpp"
#include "storage/remote/store.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

std::string error_detail(const HttpResponse& response, std::string_view name) {
  XmlElements elements;
  transport().parse_xml(response.body, elements);
  return xml_text(elements, name);
}

bool is_plain_name(std::string_view name) { return !name.empty() && percent_encode(name) == name; }

std::string_view advice_on_s3_error(long status, std::string_view code) {
  if (code == "NoSuchBucket") return "check the bucket's name and the endpoint";
  if (code == "InvalidAccessKeyId" || code == "SignatureDoesNotMatch" || code == "InvalidToken" ||
      code == "ExpiredToken") {
    return "check or renew the credentials, and check the endpoint";
  }
  if (code == "RequestTimeTooSkewed") return "set this machine's clock";
  if (status == 403 && remote_settings().is_unsigned) {
    return "check the path, and if the bucket is not public, leave out --no-sign-request";
  }
  if (status == 403) {
    return "either they lack the permission, or the key does not exist and they may not list the "
           "bucket; a public bucket may need --no-sign-request or --requester-pays";
  }
  return "check the path and the endpoint";
}

class S3Store final : public Store {
 public:
  S3Store() : endpoint_(first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"})) {
    endpoint_.erase(endpoint_.find_last_not_of('/') + 1);
  }

  HttpResponse send_signed(const S3Url& object, const S3Query& query, HttpCall call) {
    std::string region;
    call.prepare = [&, own = call.prepare](HttpRequest& request) {
      region = region_of(object.bucket);
      request.url = url_of(object, query, region);
      sign(request, region, call.task);
      if (own) own(request);
    };
    call.find_fault = [&, own = call.find_fault](const HttpResponse& response) -> std::string {
      if (response.is_ok()) return own ? own(response) : "";
      if (learn_region(object.bucket, region, response)) return "the bucket is in another region";
      const std::string code = error_detail(response, "Code");
      const bool is_transient = code == "RequestTimeout" || code == "BadDigest" ||
                                code == "IncompleteBody" || code == "ConditionalRequestConflict" ||
                                code == "OperationAborted";
      return is_transient ? describe_status(response, code) : "";
    };
    return send_with_retries(call);
  }

  void list(const std::string& folder, ListDepth depth, const ObjectVisitor& visit) override {
    S3Url place = S3Url::parse(folder);
    std::string prefix = std::exchange(place.key, {});
    if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
    S3Query query{{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}};
    if (depth == ListDepth::children) query["delimiter"] = "/";
    const HttpCall call{"list " + folder};
    for (;;) {
      XmlElements page;
      const HttpResponse response = send_for_xml(place, query, call, page);
      if (!response.is_ok()) refuse(call.task, response);
      if (page.back().first != "ListBucketResult") refuse(call.task, response);
      if (!visit_page(page, prefix, visit) || xml_text(page, "IsTruncated") != "true") return;
      const std::string token = xml_text(page, "NextContinuationToken");
      if (std::exchange(query["continuation-token"], token) == token || token.empty()) {
        throw IoError("cannot {}: the server does not go on past one page; check the endpoint",
                      call.task);
      }
    }
  }

  [[noreturn]] void refuse(const std::string& task, const HttpResponse& response) override {
    const std::string code = error_detail(response, "Code");
    throw IoError("cannot {}: {}, from {}, with {}; {}", task, describe_status(response, code),
                  endpoint_.empty() ? "AWS" : without_secrets(endpoint_), aws_credentials_source(),
                  advice_on_s3_error(response.status, code));
  }

 private:
  HttpResponse send(const std::string& url, HttpCall call) override {
    return send_signed(S3Url::parse(url), {}, std::move(call));
  }

  bool is_missing(const HttpResponse& response) override {
    return response.status == 404 && error_detail(response, "Code") != "NoSuchBucket";
  }

  static bool visit_page(const XmlElements& page, const std::string& prefix,
                         const ObjectVisitor& visit) {
    const bool is_encoded = xml_text(page, "EncodingType") == "url";
    std::string key;
    FileStamp stamp;
    for (const auto& [path, text] : page) {
      if (path == "Contents/Key" || path == "CommonPrefixes/Prefix") {
        key = text;
        if (is_encoded) std::ranges::replace(key, '+', ' ');
        if (is_encoded) key = percent_decode(key);
      }
      if (path == "Contents/Size") stamp.size = parse_count(text).value_or(0);
      if (path == "Contents/ETag") stamp.modified_ns = version_of_etag(text);
      if ((path != "Contents" && path != "CommonPrefixes") || !key.starts_with(prefix)) continue;
      ListedObject object{std::string_view(key).substr(prefix.size()),
                          stamp.size == 0 ? FileStamp() : stamp};
      if (path == "CommonPrefixes" && object.name.ends_with('/')) {
        object = {object.name.substr(0, object.name.size() - 1), {}};
      }
      // A key that ends in a slash only marks a folder.
      if (!object.name.empty() && !object.name.ends_with('/') && !visit(object)) return false;
    }
    return true;
  }

  // libcurl 7 signs the path and query as they stand, so they must be in their canonical form.
  [[nodiscard]] std::string url_of(const S3Url& object, const S3Query& query,
                                   const std::string& region) const {
    const std::string domain =
        fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    // A certificate for *.s3.amazonaws.com does not cover a bucket with dots.
    const bool is_in_host = endpoint_.empty() && object.bucket.find('.') == std::string::npos;
    std::string url =
        is_in_host ? fmt::format("https://{}.{}", object.bucket, domain)
                   : (endpoint_.empty() ? "https://" + domain : endpoint_) + '/' + object.bucket;
    if (is_in_host || !object.key.empty()) url += '/' + percent_encode(object.key, "/");
    char separator = '?';
    for (const auto& [name, value] : query) {
      url += std::exchange(separator, '&') + name + '=' + percent_encode(value);
    }
    return url;
  }

  static void sign(HttpRequest& request, const std::string& region, const std::string& task) {
    if (std::string bundle = first_variable({"AWS_CA_BUNDLE"}); !bundle.empty()) {
      request.ca_bundle = std::move(bundle);
    }
    if (remote_settings().requester_pays)
      request.headers.emplace_back("x-amz-request-payer: requester");
    if (remote_settings().is_unsigned) return;
    const AwsCredentials credentials = aws_credentials(task);
    header_line("", credentials.access_key, "the AWS access key");  // libcurl puts it in one.
    request.region = region;
    request.access_key = credentials.access_key;
    request.secret_key = credentials.secret_key;
    request.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (credentials.session_token.empty()) return;
    request.headers.push_back(
        header_line("x-amz-security-token", credentials.session_token, "the AWS session token"));
  }

  std::string region_of(const std::string& bucket) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = regions_.find(bucket); found != regions_.end()) return found->second;
    std::string region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
    if (region.empty()) return "us-east-1";
    if (is_plain_name(region)) return region;
    throw Error("AWS_REGION is \"{}\"; set it to a name such as us-east-1", region);
  }

  // True if the answer names another region than the one that was `tried`.
  bool learn_region(const std::string& bucket, const std::string& tried,
                    const HttpResponse& response) {
    if (response.status != 301 && response.status != 307 && response.status != 400) return false;
    std::string region(response.header("x-amz-bucket-region"));
    if (region.empty()) region = error_detail(response, "Region");
    if (!is_plain_name(region) || region == tried) return false;
    const std::scoped_lock lock(mutex_);
    regions_[bucket] = region;
    return true;
  }

  std::string endpoint_;
  std::mutex mutex_;
  std::map<std::string, std::string> regions_;
};

S3Store& s3() {
  static S3Store store;
  return store;
}

}  // namespace

Store& s3_store() { return s3(); }

S3Url S3Url::parse(std::string_view url) {
  const std::string_view rest = is_s3_url(url) ? url.substr(5) : "";
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (!is_plain_name(bucket)) {
    throw Error("{} names no bucket; write s3://BUCKET/PREFIX",
                url.find('@') == url.npos ? without_secrets(url) : "an s3:// URL with a user");
  }
  return {std::string(bucket), std::string(rest.substr(std::min(bucket.size() + 1, rest.size())))};
}

HttpResponse send_to_s3(const S3Url& object, const S3Query& query, HttpCall call) {
  return s3().send_signed(object, query, std::move(call));
}

HttpResponse send_for_xml(const S3Url& object, const S3Query& query, HttpCall call,
                          XmlElements& elements) {
  call.find_fault = [&](const HttpResponse& response) -> std::string {
    elements.clear();
    transport().parse_xml(response.body, elements);
    if (elements.empty()) return "the answer is not whole XML";
    if (elements.back().first != "Error") return "";
    return describe_status(response, xml_text(elements, "Code"));
  };
  return send_to_s3(object, query, std::move(call));
}

std::string xml_text(const XmlElements& elements, std::string_view path) {
  const auto found = std::ranges::find(elements, path, &XmlElements::value_type::first);
  return found == elements.end() ? "" : found->second;
}

void set_body(HttpCall& call, std::string_view bytes) {
  call.request.body_size = bytes.size();
  call.request.read_body = [bytes](uint64_t offset, std::span<char> buffer) {
    bytes.copy(buffer.data(), buffer.size(), offset);
  };
}

void remove_object(const std::string& url, bool is_cleanup) {
  HttpCall call{"remove " + url, {.method = "DELETE", .url = ""}};
  call.is_cleanup = is_cleanup;
  const HttpResponse response = send_to_s3(S3Url::parse(url), {}, call);
  if (!response.is_ok() && response.status != 404) s3().refuse(call.task, response);
}

}  // namespace tokenmill
