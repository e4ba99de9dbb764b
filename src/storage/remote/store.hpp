#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/file.hpp"
#include "storage/remote/http.hpp"

namespace tokenmill {

/// An object or a folder below the folder that is listed.
struct ListedObject {
  /// Relative to that folder.
  std::string_view name;
  /// Unset for a folder.
  std::optional<FileStamp> stamp;
};

/// False ends the listing.
using ObjectVisitor = std::function<bool(const ListedObject&)>;

enum class ListDepth : uint8_t { children, all_objects };

struct ObjectStatus {
  /// Its time is a hash of the object's version, or zero if the server names none.
  FileStamp stamp;
  /// The text that `upload_file` stored with it.
  std::string note;
};

/// The objects behind one kind of URL. Any thread may call it.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// Unset if there is no such object. Throws for a server that gives no byte ranges.
  std::optional<ObjectStatus> stat(const std::string& url);

  /// Fills `buffer`, which must lie within the object. Throws unless the object still has `stamp`.
  void read(const std::string& url, FileStamp stamp, uint64_t offset, std::span<char> buffer,
            const std::function<void()>& poll);

  /// Streams what lies below a folder, in no order. A folder that does not exist is empty.
  virtual void list(const std::string& folder, ListDepth depth, const ObjectVisitor& visit) = 0;

  /// Throws the IoError for a failed answer. It names the status and the credentials' source.
  [[noreturn]] virtual void refuse(const std::string& task, const HttpResponse& response) = 0;

 protected:
  /// Sends `call` to the object, with the credentials.
  virtual HttpResponse send(const std::string& url, HttpCall call) = 0;

  /// Whether a failed answer says only that this object does not exist.
  virtual bool is_missing(const HttpResponse& response) { return response.status == 404; }

  virtual uint64_t version_of(const std::string& url, const HttpResponse& response);
};

Store& store_of(std::string_view url);

// Each is defined in a file of its own.
Store& s3_store();
Store& hub_store();
Store& web_store();

/// For FileStamp::modified_ns. It is zero only for an empty `etag`.
uint64_t version_of_etag(std::string_view etag);

}  // namespace tokenmill
