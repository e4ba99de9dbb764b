#pragma once

#include <map>
#include <string>
#include <string_view>

#include "storage/remote/http.hpp"

// Requests to S3, for the files of this folder.

namespace tokenmill {

struct S3Url {
  /// Reads s3://BUCKET/KEY, or throws.
  static S3Url parse(std::string_view url);

  std::string bucket;
  std::string key;
};

/// Sorted, as the signature needs it.
using S3Query = std::map<std::string, std::string>;

/// Addresses and signs the request, and sends it with retries.
HttpResponse send_to_s3(const S3Url& object, const S3Query& query, HttpCall call);

/// The same for a request whose answer is XML. It is repeated if that is cut short or, in spite of
/// its status, an error.
HttpResponse send_for_xml(const S3Url& object, const S3Query& query, HttpCall call,
                          XmlElements& elements);

/// The text of the first element at `path`. Empty if there is none.
std::string xml_text(const XmlElements& elements, std::string_view path);

/// Makes `bytes`, which must outlive the call, its body.
void set_body(HttpCall& call, std::string_view bytes);

void remove_object(const std::string& url, bool is_cleanup = false);

}  // namespace tokenmill
