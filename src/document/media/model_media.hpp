#pragma once

#include <optional>

#include "document/chat/template.hpp"
#include "storage/file.hpp"

namespace tokenmill {

/// How the processor in a model's folder expands the placeholders that the model's own template
/// writes. Unset for a model that takes only text. For a processor that is not implemented, only
/// `processor` is set, and describes it.
std::optional<Template::MediaTokens> find_model_media(const fs::path& folder);

}  // namespace tokenmill
