#pragma once

#include <memory>

#include "dataset/index.hpp"
#include "pipeline/saved_options.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// A dataset's copy of its tokenizer.
inline TokenizerSource saved_tokenizer_source(const Layout& layout, const Index& index) {
  return TokenizerSource::find(layout.tokenizer(),
                               read_saved_tokenizing(index.job).tokenizer_rules());
}

/// The same, loaded with the options that the dataset was made with.
inline std::unique_ptr<Tokenizer> load_saved_tokenizer(const Layout& layout, const Index& index) {
  return std::make_unique<Tokenizer>(saved_tokenizer_source(layout, index),
                                     read_saved_tokenizing(index.job).tokenizing);
}

}  // namespace tokenmill
