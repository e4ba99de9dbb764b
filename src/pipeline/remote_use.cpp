#include "pipeline/remote_use.hpp"

#include <algorithm>

#include "options/option_rows.hpp"
#include "storage/remote/credentials.hpp"
#include "storage/remote/settings.hpp"
#include "storage/scratch.hpp"

namespace tokenmill {
namespace {

// libcurl, OpenSSL, and twelve connections with a copy of the certificates each.
constexpr uint64_t kTransportMemory = 28 * kMiB;
constexpr uint64_t kMaxReadAhead = 64 * kMiB;
constexpr uint64_t kAwsSdkMemory = 36 * kMiB;

const OptionRows<RemoteSettings>& remote_rows() {
  using Value = const OptionValue&;
  using Out = RemoteSettings&;
  static const OptionRows<RemoteSettings> rows{
      {{.name = "scratch",
        .type = ValueType::folder,
        .placeholder = "DIR",
        .help = "where files wait on their way to or from S3 (default: a folder in TMPDIR), and "
                "where export sorts (default: beside the output)",
        .effect = Effect::none},
       [](Value value, Out out) { out.scratch = value.local_path(); }},
      {{.name = "no-sign-request",
        .type = ValueType::flag,
        .help = "use S3 with no credentials, for a public bucket",
        .effect = Effect::none},
       [](Value value, Out out) { out.is_unsigned = value.is_on(); }},
      {{.name = "requester-pays",
        .type = ValueType::flag,
        .help = "agree to pay for the requests to a bucket that asks for that",
        .effect = Effect::none},
       [](Value value, Out out) { out.requester_pays = value.is_on(); }},
  };
  return rows;
}

}  // namespace

OptionTable remote_option_table() { return table_of(remote_rows()); }

void apply_remote_options(const OptionValues& values) {
  store_values(remote_rows(), values, remote_settings());
}

void charge_for_urls(MemoryBudget& budget, std::span<const fs::path> paths,
                     const InputList& inputs) {
  bool has_url = false;
  bool has_s3 = false;
  const auto look_at = [&](std::string_view path) {
    has_url = has_url || is_url_text(path);
    has_s3 = has_s3 || is_s3_url(path);
  };
  for (const fs::path& path : paths) look_at(path.native());
  for (uint64_t input = 0; input < inputs.size(); ++input) look_at(inputs.path(input));
  if (!has_url) return;
  budget.charge(kTransportMemory + (has_s3 && needs_aws_sdk() ? kAwsSdkMemory : 0));
  remote_settings().read_ahead = budget.charge_an_eighth(kMaxReadAhead);
}

void announce_scratch(Console& console, std::string_view what) {
  new_scratch_path();
  console.message(fmt::format("scratch: {} in {} for the upload", what, scratch_folder().string()));
  warn_if_in_memory(console, scratch_folder());
}

void warn_if_in_memory(Console& console, const fs::path& folder) {
  if (!is_in_memory(folder)) return;
  console.message(fmt::format(
      "warning: {} is in memory (tmpfs), beyond --memory-limit; give --scratch a folder on a disk",
      folder.string()));
}

}  // namespace tokenmill
