#pragma once

#include <string>

namespace tokenmill {

struct AwsCredentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;

  bool operator==(const AwsCredentials&) const = default;
};

/// The one function of the plugin that holds the AWS SDK, as Arrow ships it. It leaves
/// `credentials` empty if it finds none. The SDK renews them before they expire.
using FindAwsCredentials = void (*)(AwsCredentials& credentials);

/// Whether the environment has no keys, so that the SDK must be loaded to look further.
bool needs_aws_sdk();

/// Throws if there are none. `task` is what they are needed for.
AwsCredentials aws_credentials(const std::string& task);

/// Where they come from, for a message that goes "with ...".
std::string aws_credentials_source();

}  // namespace tokenmill
