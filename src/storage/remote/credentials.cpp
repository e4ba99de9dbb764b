#include "storage/remote/credentials.hpp"

#include <mutex>

#include "core/error.hpp"
#include "core/plugin.hpp"
#include "storage/remote/settings.hpp"

namespace tokenmill {

bool needs_aws_sdk() {
  return !remote_settings().is_unsigned && first_variable({"AWS_ACCESS_KEY_ID"}).empty();
}

AwsCredentials aws_credentials(const std::string& task) {
  AwsCredentials found;
  if (needs_aws_sdk()) {
    static const auto find = reinterpret_cast<FindAwsCredentials>(
        function_in_plugin(TOKENMILL_AWS_PLUGIN, "tokenmill_find_aws_credentials",
                           "AWS_ACCESS_KEY_ID is not set, so S3's keys must be looked for"));
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    find(found);
  } else {
    found = {first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
             first_variable({"AWS_SESSION_TOKEN"})};
  }
  if (!found.access_key.empty() && !found.secret_key.empty()) return found;
  throw Error(
      "cannot {}: no AWS credentials are in the environment, a profile or a role; set "
      "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or for a public bucket give --no-sign-request",
      task);
}

std::string aws_credentials_source() {
  if (remote_settings().is_unsigned) return "no credentials (--no-sign-request)";
  if (!needs_aws_sdk()) return "the credentials in the environment (AWS_ACCESS_KEY_ID)";
  const std::string profile = first_variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  return fmt::format(
      "the credentials of the profile \"{}\", or if that has none, of this "
      "machine's role",
      profile.empty() ? "default" : profile);
}

}  // namespace tokenmill
