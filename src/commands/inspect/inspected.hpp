#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "core/numbers.hpp"
#include "pipeline/saved_tokenizer.hpp"
#include "report/document_view.hpp"

namespace tokenmill {

/// A dataset with its tokenizer.
struct Inspected {
  explicit Inspected(const fs::path& folder)
      : layout(folder), index(read_index(layout)), tokenizer(load_saved_tokenizer(layout, index)) {}

  [[nodiscard]] Document read(uint64_t number) const {
    if (number < index.documents()) return read_document(layout, index, number);
    throw Error("{} has {}; give --document a number from 0 to {}", layout.folder().string(),
                format_count(index.documents(), "document"), index.documents() - 1);
  }

  [[nodiscard]] nlohmann::ordered_json json_of(uint64_t number) const {
    nlohmann::ordered_json object{{"document", number}};
    object.update(document_json(*tokenizer, read(number)));
    return object;
  }

  /// "N tokens, from FILE", and the lines that follow.
  [[nodiscard]] std::string describe(uint64_t number) const {
    const Document document = read(number);
    return fmt::format("{}, {}", format_count(document.ids.size(), "token"),
                       describe_document(*tokenizer, document));
  }

  Layout layout;
  Index index;
  std::unique_ptr<Tokenizer> tokenizer;
};

}  // namespace tokenmill
