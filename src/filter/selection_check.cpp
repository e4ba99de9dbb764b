#include "filter/selection_check.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "filter/record_selector.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

// What the records so far say about one kept field or one condition.
struct FieldEvidence {
  size_t slot = 0;
  const Condition* condition = nullptr;
  bool is_good = false;
  bool is_seen = false;
  // The messages about the first record that lacks the field, and the first with a wrong type.
  std::string if_missing = {};
  std::string if_mistyped = {};
};

class SelectionTrial {
 public:
  SelectionTrial(const InputList& inputs, const ReadOptions& reading,
                 const SelectionOptions& selection, uint64_t memory)
      : inputs_(inputs), fields_(reading.extra_fields), reader_(inputs, reading, memory) {
    for (size_t slot = 0; slot < fields_.size(); ++slot) {
      for (const Condition& condition : selection.conditions) {
        if (condition.field() == fields_[slot].path) evidence_.push_back({slot, &condition});
      }
      if (!fields_[slot].is_required) evidence_.push_back({slot});
    }
  }

  /// Returns how many records it has read.
  uint64_t try_input(uint64_t input, uint64_t max_records) {
    if (inputs_.shape(input).weight == 0) return 0;
    reader_.open({{input, 0}, inputs_.end_of(input)});
    uint64_t count = 0;
    for (; count < max_records && !is_good(); ++count) {
      const Record* const record = reader_.next();
      if (record == nullptr) break;
      if (record->extra.empty()) continue;
      for (FieldEvidence& evidence : evidence_) weigh(*record, evidence);
    }
    return count;
  }

  [[nodiscard]] bool is_good() const {
    return std::ranges::all_of(evidence_, &FieldEvidence::is_good);
  }

  void throw_if_bad() const {
    for (const FieldEvidence& evidence : evidence_) {
      const std::string& message = evidence.is_seen ? evidence.if_mistyped : evidence.if_missing;
      if (!evidence.is_good && !message.empty()) throw Error("{}", message);
    }
  }

 private:
  void weigh(const Record& record, FieldEvidence& evidence) const {
    const ExtraValue& extra = record.extra[evidence.slot];
    const Condition* const condition = evidence.condition;
    if (evidence.is_good) return;
    if (!extra.is_present && record.drop == Drop("wrong_type")) {  // Such as a duration.
      evidence.is_seen = true;
      if (!evidence.if_mistyped.empty()) return;
      evidence.if_mistyped =
          fmt::format("{}: {}", describe_origin(inputs_, record), record.problem);
      return;
    }
    if (!extra.is_present) {
      if (!evidence.if_missing.empty()) return;
      evidence.if_missing =
          fmt::format("{}: {}; give {} one of these or {}", describe_origin(inputs_, record),
                      describe_missing_field(fields_[evidence.slot].path, record),
                      condition != nullptr ? "--where" : "--keep-field", kPathField);
      return;
    }
    evidence.is_seen = true;
    if (condition == nullptr || holds_for(*condition, extra).has_value()) {
      // A null says nothing about the type.
      const bool is_null =
          extra.is_cell ? extra.value.text.empty() : extra.value.type == KeptValue::Type::null;
      evidence.is_good = condition == nullptr || !is_null;
    } else if (evidence.if_mistyped.empty()) {
      evidence.if_mistyped = fmt::format("{}: {}", describe_origin(inputs_, record),
                                         condition->describe_mismatch(extra.value));
    }
  }

  const InputList& inputs_;
  const std::vector<ExtraField>& fields_;
  RecordReader reader_;
  std::vector<FieldEvidence> evidence_;
};

}  // namespace

void check_selection(const InputList& inputs, const ReadOptions& reading,
                     const SelectionOptions& selection, uint64_t memory) {
  constexpr uint64_t kFirstRecords = 1000;
  constexpr uint64_t kMoreFiles = 32;
  constexpr uint64_t kRecordsOfEach = 100;
  if (reading.extra_fields.empty()) return;
  SelectionTrial trial(inputs, reading, selection, memory);
  uint64_t input = 0;
  for (uint64_t left = kFirstRecords; left > 0 && input < inputs.size() && !trial.is_good();) {
    left -= trial.try_input(input++, left);
  }
  const uint64_t step = divide_up(inputs.size() - input, kMoreFiles);
  for (; input < inputs.size() && !trial.is_good(); input += step) {
    trial.try_input(std::min(input + step, inputs.size()) - 1, kRecordsOfEach);
  }
  trial.throw_if_bad();
}

}  // namespace tokenmill
