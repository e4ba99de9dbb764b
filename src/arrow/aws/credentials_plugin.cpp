// The AWS SDK's search for credentials: a profile, credential_process, SSO, web identity, the
// container's role and the instance's.

#include <arrow/filesystem/s3fs.h>

#include <optional>
#include <stdexcept>

#include "storage/remote/credentials.hpp"

namespace tokenmill {
namespace {

class Sdk {
 public:
  Sdk() {
    const arrow::Status status = arrow::fs::InitializeS3({arrow::fs::S3LogLevel::Off});
    if (!status.ok()) throw std::runtime_error("the AWS SDK does not start: " + status.message());
    options_ = arrow::fs::S3Options::Defaults();
  }
  Sdk(const Sdk&) = delete;
  Sdk& operator=(const Sdk&) = delete;
  ~Sdk() {
    options_.reset();
    static_cast<void>(arrow::fs::FinalizeS3());  // The process is ending.
  }

  [[nodiscard]] AwsCredentials read() const {
    AwsCredentials found{options_->GetAccessKey(), "", ""};
    if (found.access_key.empty()) return found;
    found.secret_key = options_->GetSecretKey();
    found.session_token = options_->GetSessionToken();
    return found;
  }

 private:
  std::optional<arrow::fs::S3Options> options_;
};

}  // namespace
}  // namespace tokenmill

// The three values are read one by one, so a renewal between them shows as a difference.
extern "C" void tokenmill_find_aws_credentials(tokenmill::AwsCredentials& credentials) {
  static const tokenmill::Sdk sdk;
  static tokenmill::AwsCredentials last;
  credentials = sdk.read();
  if (credentials != last) last = credentials = sdk.read();
}
