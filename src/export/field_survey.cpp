#include "export/field_survey.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "dataset/column_reader.hpp"

namespace tokenmill {
namespace {

// A count for each type, and then one for the integers that a double would round.
constexpr size_t kWideIntegers = static_cast<size_t>(KeptValue::Type::bytes) + 1;
using TypeCounts = std::array<uint64_t, kWideIntegers + 1>;

void count_value(const KeptValue& value, TypeCounts& counts) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53U;
  ++counts[static_cast<size_t>(value.type)];
  const auto integer = static_cast<int64_t>(value.bits);
  if (value.type == KeptValue::Type::integer &&
      (integer > kExactInDouble || integer < -kExactInDouble)) {
    ++counts[kWideIntegers];
  }
}

KeptValue::Type common_type(const TypeCounts& counts) {
  using Type = KeptValue::Type;
  const auto count = [&](Type type) { return counts[static_cast<size_t>(type)]; };
  const uint64_t values = std::reduce(counts.begin() + 1, counts.begin() + kWideIntegers);
  for (const Type type : {Type::string, Type::boolean, Type::integer, Type::real, Type::bytes}) {
    if (count(type) == values) return type;
  }
  const bool are_numbers = count(Type::integer) + count(Type::real) == values;
  return are_numbers && counts[kWideIntegers] == 0 ? Type::real : Type::json;
}

}  // namespace

FieldSurvey survey_fields(const World& world, const ExportSources& sources) {
  const std::vector<std::string>& names = sources.field_names();
  if (names.empty()) return {};
  std::vector<TypeCounts> counts(names.size());
  FieldSurvey survey;
  uint64_t all_bytes = 0;
  world.together([&] {
    for (const ExportShard& shard : sources.own_shards()) {
      const auto reader = sources.open(shard, Fetch::without_bulk);
      std::vector<ColumnReader> columns;
      columns.reserve(names.size());
      for (const std::string& name : names) columns.emplace_back(*reader, name);
      for (uint64_t left = reader->entry().documents; left > 0; --left) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < columns.size(); ++i) {
          const auto [value, size] = columns[i].skip_next();
          count_value(value, counts[i]);
          bytes += size;
        }
        survey.most_bytes = std::max(survey.most_bytes, bytes);
        all_bytes += bytes;
      }
    }
  });
  for (TypeCounts& field : counts) {
    world.sum(field);
    survey.types.push_back(common_type(field));
  }
  survey.most_bytes = world.max(survey.most_bytes);
  survey.mean_bytes = divide_up(world.sum(all_bytes), sources.documents());
  return survey;
}

}  // namespace tokenmill
