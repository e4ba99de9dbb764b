#pragma once

#include "dataset/layout.hpp"
#include "pipeline/context.hpp"
#include "storage/remote/hub.hpp"

// What a job takes from the Hugging Face hub, and how it keeps to the same commits when it resumes.

namespace tokenmill {

/// The commits that an earlier run saved in its output, if any.
HubCommits read_hub_commits(const Layout& layout);

/// Does nothing if they are saved already.
void save_hub_commits(const Layout& layout, const HubCommits& commits);

/// The local path of --tokenizer. If it names a model on the hub, the leader takes it from a cache
/// or downloads it, adds its commit to `commits`, and sends it to the hosts that lack it. All ranks
/// call it.
fs::path fetch_tokenizer(const Context& context, const fs::path& name, HubCommits& commits);

}  // namespace tokenmill
