#pragma once

#include "core/memory_budget.hpp"
#include "input/input_list.hpp"
#include "options/option_values.hpp"
#include "report/console.hpp"

// What commands need in order to work with URLs.

namespace tokenmill {

/// --scratch, --no-sign-request and --requester-pays.
OptionTable remote_option_table();

/// Sets the process's RemoteSettings.
void apply_remote_options(const OptionValues& values);

/// If any of the paths or inputs is a URL, sizes the read-ahead and charges for it and for the
/// libraries.
void charge_for_urls(MemoryBudget& budget, std::span<const fs::path> paths,
                     const InputList& inputs = {});

/// Says where files wait for their upload, and checks that the folder can be written.
void announce_scratch(Console& console, std::string_view what);

/// Warns if a folder for temporary files is no disk.
void warn_if_in_memory(Console& console, const fs::path& folder);

}  // namespace tokenmill
