#include "input/field_check.hpp"

#include "core/utf8.hpp"
#include "input/field_advice.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

bool is_schemaless(const InputShape& shape) {
  return shape.weight > 0 && kInputFormats.at(shape.format)->is_schemaless;
}

struct FieldTrial {
  int good = 0;
  int lacking = 0;
  /// Of the first record that lacks the field.
  Position position;
  std::string place;
  std::string problem;
};

FieldTrial try_fields(const InputList& inputs, const ReadOptions& options, uint64_t memory,
                      bool stops_at_good) {
  constexpr int kRecordsTried = 1000;
  RecordReader reader(inputs, options, memory);
  FieldTrial trial;
  int tried = 0;
  for (uint64_t input = 0; input < inputs.size() && tried < kRecordsTried; ++input) {
    if (!is_schemaless(inputs.shape(input))) continue;
    reader.open({{input, 0}, inputs.end_of(input)});
    for (const Record* record = nullptr;
         tried < kRecordsTried && (record = reader.next()) != nullptr; ++tried) {
      if (!record->drop || !is_bad_record(*record->drop)) {
        ++trial.good;
        if (stops_at_good) return trial;
      } else if ((record->drop == Drop("missing_field") || record->drop == Drop("not_a_string")) &&
                 trial.lacking++ == 0) {
        trial.position = record->position;
        trial.place = describe_origin(inputs, *record);
        trial.problem = record->problem;
      }
    }
  }
  return trial;
}

// Calls `visit(record, is_whole_file)` with all the fields of the record at `position`. It only
// serves advice, so a record that cannot be read in this way is passed over.
template <class Visit>
void visit_record(const InputList& inputs, ReadOptions options, uint64_t memory, Position position,
                  Visit visit) {
  options.keys = {""};
  options.extra_fields.clear();
  options.salvage = true;
  RecordReader reader(inputs, options, memory);
  try {
    reader.open({{position.input, 0}, inputs.end_of(position.input)});
    const bool is_whole_file = reader.next() != nullptr && reader.next() == nullptr;
    reader.open({position, inputs.end_of(position.input)});
    const Record* const record = reader.next();
    if (record != nullptr && record->fields != nullptr) visit(*record->fields, is_whole_file);
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return;
  }
}

std::string advice_for(const InputList& inputs, ReadOptions options, uint64_t memory,
                       Position position) {
  FieldAdvice advice;
  visit_record(
      inputs, options, memory, position, [&](const FieldValue& record, bool is_whole_file) {
        advice = advise_on_field(record, is_whole_file);
        const std::optional<std::string> inner = find_record_list(record);
        if (options.records.empty() || !inner || advice.field) return;
        advice.explanation = "give --records " + shell_word(options.records + "[]." + *inner);
      });
  if (advice.explanation) return *advice.explanation;
  if (!options.text.is_one_field()) return "check the fields of --text-pattern";
  if (advice.field) {
    options.text.fields = {*advice.field};
    if (try_fields(inputs, options, memory, false).lacking == 0) {
      return "use --field " + shell_word(*advice.field);
    }
  }
  return "if one field holds the text of every record, name it with --field";
}

}  // namespace

void check_field(const InputList& inputs, const ReadOptions& options, uint64_t memory) {
  const FieldTrial trial = try_fields(inputs, options, memory, true);
  if (trial.good > 0 || trial.lacking == 0) return;
  // The record's own advice, after the last semicolon, is for a single record among good ones.
  throw Error("{}: {}; {}", trial.place, trial.problem.substr(0, trial.problem.rfind("; ")),
              advice_for(inputs, options, memory, trial.position));
}

std::optional<std::string> explain_wrapper_at(const InputList& inputs, const ReadOptions& options,
                                              uint64_t memory, Position position) {
  std::optional<std::string> explanation;
  if (!is_schemaless(inputs.shape(position.input))) return {};
  visit_record(inputs, options, memory, position,
               [&](const FieldValue& record, bool is_whole_file) {
                 if (is_whole_file) explanation = explain_wrapper(record);
               });
  return explanation;
}

}  // namespace tokenmill
