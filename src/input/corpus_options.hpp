#pragma once

#include <string>
#include <vector>

#include "input/read_options.hpp"
#include "options/option_rows.hpp"

namespace tokenmill {

/// What every command that reads a corpus is told.
struct CorpusOptions {
  std::vector<std::string> inputs;
  ReadOptions reading;
  bool skip_bad_records = false;
};

const OptionRows<CorpusOptions>& corpus_rows();

/// The operands are the inputs. Throws UsageError.
CorpusOptions read_corpus_options(OptionValues& values);

}  // namespace tokenmill
