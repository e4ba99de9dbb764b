// A job's options, as the line of JSON that its dataset keeps. Most keys are names of options.

#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

namespace tokenmill {

/// The key under which a job that uses the field `_path` records the hash of all its values.
inline constexpr const char* kInputNamesKey = "input_names_xxh3";

/// How a dataset with the options `saved` differs from this job, as "was made with ...".
std::optional<std::string> option_difference(const std::string& saved, const std::string& current);
/// The same, for some keys only.
std::optional<std::string> difference_under(std::span<const std::string> keys,
                                            const std::string& saved, const std::string& current);

/// The options of merged datasets: those that all share, and the datasets' digests.
std::string merged_options(std::span<const std::string> jsons,
                           std::span<const std::string> digests);
bool is_merged(const std::string& json);

/// The options of a dataset that `curate` makes, with `step`, from one with these options.
std::string curated_options(const std::string& json, const nlohmann::ordered_json& step);
bool is_curated(const std::string& json);

/// Whether a shard of this rules revision, with these options, may have other ids than a new one.
bool has_other_rules(uint64_t revision, const std::string& json);

/// Throws Corruption unless `json` is an object.
nlohmann::ordered_json parse_saved_options(const std::string& json);
[[noreturn]] void throw_damaged_options();

}  // namespace tokenmill
