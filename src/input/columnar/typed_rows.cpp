#include "input/columnar/typed_rows.hpp"

#include "input/plugins.hpp"

namespace tokenmill {

std::string describe_fault(std::string_view format, const std::domain_error& error) {
  const std::string_view what = error.what();
  return fmt::format("{}: {}", format,
                     printable(trimmed(what.substr(0, std::min<size_t>(what.find('\n'), 200)))));
}

std::function<void(uint64_t)> TypedRows::make_claim(const std::string& subject) {
  ReadMemory& memory = context_.memory;
  std::function<void(uint64_t)> claim =
      [&memory, subject,
       base = memory.for_file() + memory_to_load(InputPlugin::arrow)](uint64_t bytes) {
        const uint64_t total = base + bytes;
        if (total <= memory.for_file()) return;
        // Pages differ in size, so the limit that is named allows for a larger one.
        const uint64_t advised = std::max(total + 2 * bytes, kAdvisedMemory);
        memory.take_for_file(total <= memory.share() ? total : advised, subject);
      };
  claim(0);
  return claim;
}

void TypedRows::find_extra(const Column& schema, std::string_view path) {
  if (!context_.extra.is_used()) return;
  extra_columns_.clear();
  for (const std::string& field : context_.extra.paths()) {
    extra_columns_.push_back(find_extra_column(schema, FieldPath(field)));
  }
  context_.extra.set_schema(path, printable(list_columns(schema)), [&](size_t field) {
    return extra_columns_[field].kind != ExtraColumn::Kind::absent;
  });
}

bool TypedRows::add_extra_scalars(std::vector<ColumnSteps>& scalars) const {
  for (const auto& [kind, steps] : extra_columns_) {
    if (kind == ExtraColumn::Kind::absent) continue;
    if (kind != ExtraColumn::Kind::scalar) return false;
    scalars.push_back(steps);
  }
  return true;
}

std::vector<ColumnUse> TypedRows::top_columns(const Column& schema) const {
  const ReadOptions& options = context_.options;
  return find_top_columns(schema, options, context_.extra.paths());
}

// A column of the schema is null in a row whose list is too short for it.
void TypedRows::take_extra_scalars(std::span<const std::optional<FieldValue>> scalars,
                                   Record& record) {
  context_.extra.begin(record);
  size_t next = context_.options.text.fields.size();
  for (size_t field = 0; field < extra_columns_.size(); ++field) {
    if (extra_columns_[field].kind == ExtraColumn::Kind::absent) continue;
    FieldValue value = scalars[next++].value_or(FieldValue());
    if (value.text.size() > context_.options.max_record_size)
      return context_.maker.reject_too_large(record);
    if (value.type == FieldValue::Type::string) {
      const std::optional<std::string_view> text = context_.maker.decode(value.text, record);
      if (!text) continue;
      value.text = *text;
    }
    context_.extra.set(field, value, record);
  }
}

void TypedRows::take_extra_from_tree(Record& record) {
  using enum ExtraColumn::Kind;
  context_.extra.begin(record);
  for (size_t field = 0; field < extra_columns_.size(); ++field) {
    const ExtraColumn::Kind kind = extra_columns_[field].kind;
    if (const FieldValue* const value =
            tree_.root.follow(FieldPath(context_.extra.paths()[field]))) {
      context_.extra.set(field, *value, record);
    } else if (kind == scalar || kind == nested) {
      context_.extra.set(field, {}, record);
    }
  }
}

void TypedRows::take_scalars(std::span<const std::optional<FieldValue>> scalars, Record& record) {
  if (context_.extra.is_used()) take_extra_scalars(scalars, record);
  context_.maker.join(record, [&](size_t field) {
    return text_of(scalars[field] ? &*scalars[field] : nullptr, field, record);
  });
}

void TypedRows::take_tree(RowSize size, Record& record) {
  if (size.bytes > context_.options.max_record_size) return context_.maker.reject_too_large(record);
  record.size = size.bytes;
  record.values = size.values;
  finish_values(tree_.root, record);
  if (!record.drop && context_.extra.is_used()) take_extra_from_tree(record);
  if (record.drop) return;
  if (!context_.options.keys.empty()) {
    record.fields = &tree_.root;
    return;
  }
  context_.maker.join(record, [&](size_t field) {
    return text_of(tree_.root.follow(FieldPath(context_.options.text.fields[field])), field,
                   record);
  });
}

// The text of the pattern's field number `field`, as TextMaker::join takes it.
std::optional<std::string_view> TypedRows::text_of(const FieldValue* value, size_t field,
                                                   Record& record) {
  using enum FieldValue::Type;
  const TextPattern& pattern = context_.options.text;
  if (value == nullptr) {
    record.reject(
        Drop("missing_field"),
        fmt::format("no field \"{}\", since its {}; repair the row", pattern.fields[field],
                    pattern.fields[field].find('[') != std::string::npos
                        ? "list is too short"
                        : "map or JSON lacks that key"));
    return {};
  }
  if (value->is_null()) return {};
  if (value->text.size() > context_.options.max_record_size) {
    context_.maker.reject_too_large(record);
    return {};
  }
  if (value->type == string || value->type == bytes) {
    return context_.maker.decode(value->text, record);
  }
  if (value->type == json) {
    // A list or an object stands as it is written, as it would in the cell of a table.
    const std::optional<std::string_view> text = context_.maker.decode(value->text, record);
    const FieldValue* const parsed = text ? parse_json(*text, record) : nullptr;
    if (parsed != nullptr && parsed->is_null()) return {};
    return parsed != nullptr && parsed->has_text() ? parsed->text : text;
  }
  if (value->has_text() && !pattern.is_one_field()) return value->text;
  record.reject(Drop("not_a_string"),
                fmt::format("field \"{}\" holds {}; store it as a string", pattern.fields[field],
                            value->type == unsupported ? value->text : "no text"));
  return {};
}

const FieldValue* TypedRows::parse_json(std::string_view json, Record& record) {
  record.size += json.size();
  record.values += JsonParser::max_values(json);
  record.memory = 0;
  context_.maker.charge_for_tree(record, JsonParser::kCopies + 1);
  return parser_.parse(json);
}

// Parses the JSON values, and checks the strings: not every writer makes sure that they are UTF-8.
void TypedRows::finish_values(FieldValue& value, Record& record) {
  const auto decode = [&](std::string_view& text) {
    if (record.drop || is_valid_utf8(text)) return;
    text = tree_.keep(context_.maker.decode(text, record).value_or(""));
  };
  decode(value.key);
  for (FieldValue& item : value.items) finish_values(item, record);
  if (value.type != FieldValue::Type::string && value.type != FieldValue::Type::json) return;
  decode(value.text);
  record.values += JsonParser::max_values(value.text);
  if (std::exchange(value.type, FieldValue::Type::string) != FieldValue::Type::json) return;
  if (const FieldValue* const parsed = parse_json(value.text, record)) {
    const std::string_view key = value.key;
    value = tree_.keep(*parsed);
    value.key = key;
  }
}

}  // namespace tokenmill
