#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/numbers.hpp"
#include "core/position.hpp"
#include "storage/file.hpp"

// Writing to S3. An object appears whole or not at all, and the server checks a CRC-32 of it.

namespace tokenmill {

struct UploadOptions {
  /// Fail if the object exists, as it does if another job has taken over.
  bool must_be_new = false;
  /// A large range of the file that a LocalCopy can leave out.
  ByteRange bulk = {};
};

void upload_file(const File& source, const std::string& url, const UploadOptions& options = {});

/// UploadOptions::bulk, from an object's note.
ByteRange bulk_in(std::string_view note);

/// An object that is sent in parts, perhaps by several ranks.
class MultipartUpload {
 public:
  /// S3's limits. The last part may be smaller.
  static constexpr uint64_t kMinPartSize = 5 * kMiB;
  static constexpr uint64_t kMaxParts = 10'000;
  /// What a rank sends at once.
  static constexpr uint64_t kPartsAtOnce = 4;

  /// Begins an upload, and returns its id.
  static std::string begin(const std::string& url, const std::string& note);

  MultipartUpload(std::string url, std::string id) : url_(std::move(url)), id_(std::move(id)) {}

  /// Parts are numbered from 1. Returns the part's entry for `complete`.
  [[nodiscard]] std::string send_part(uint64_t number, const File& source, ByteRange range) const;

  /// `entries` are those of all parts, joined in order. `note` is the one that `begin` was given.
  void complete(std::string_view entries, const std::string& note, bool must_be_new) const;

 private:
  std::string url_;
  std::string id_;
};

/// A note that tells one upload from all others.
std::string make_note(ByteRange bulk = {});

/// Aborts the unfinished uploads whose URLs start with `prefix`, since their parts are billed. It
/// needs the lease, and passes over what it may not list or abort.
void abort_uploads(const std::string& prefix);

}  // namespace tokenmill
