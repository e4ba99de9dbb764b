#include "tokenmill/input/survey.hpp"

#include <algorithm>

#include "tokenmill/input/format.hpp"
#include "tokenmill/input/record_reader.hpp"

namespace tokenmill {
namespace {

bool has_bare_cr_lines(std::string_view head, DocumentUnit unit) {
  return (unit == DocumentUnit::line || unit == DocumentUnit::paragraph) &&
         head.find('\n') == std::string_view::npos && head.find('\r') < minus(head.size(), 1);
}

}  // namespace

Survey survey_formats(const InputList& inputs, uint64_t first, uint64_t last,
                      const ReadOptions& options) {
  Survey survey{0, inputs.size(), {}};
  for (uint64_t input = first; input < last; ++input) {
    const std::string_view path = inputs.path(input);
    const std::string head = read_head(path);
    if (detect_format(path, head, options) == Format::jsonl) {
      ++survey.jsonl_files;
      survey.first_jsonl = std::min(survey.first_jsonl, input);
    } else if (!survey.warning && has_bare_cr_lines(head, options.unit)) {
      survey.warning = fmt::format(
          "warning: {} ends lines with CR alone, and only LF ends a line; "
          R"(use --separator '\r' to part it there)",
          path);
    }
  }
  return survey;
}

void check_field(const InputList& inputs, uint64_t first_jsonl, const ReadOptions& options,
                 uint64_t memory) {
  constexpr int kRecordsTried = 1000;
  const uint64_t begin = inputs.byte_of({first_jsonl, 0});
  if (begin == inputs.total_bytes()) return;
  RecordReader reader(inputs, options, memory);
  reader.open(inputs.part(begin, inputs.total_bytes()));
  std::optional<std::string> complaint;
  for (int tried = 0; tried < kRecordsTried; ++tried) {
    const Record* record = reader.next();
    if (record == nullptr) break;
    if (reader.format() != Format::jsonl) continue;
    if (!record->drop || !is_bad_record(*record->drop)) return;
    if (!complaint && (record->drop == Drop::missing_field || record->drop == Drop::not_a_string)) {
      complaint = inputs.describe(record->position) + ": " + record->problem;
    }
  }
  if (complaint) throw Error("{}", *complaint);
}

}  // namespace tokenmill
