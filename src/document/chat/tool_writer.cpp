#include "document/chat/tool_writer.hpp"

#include <algorithm>
#include <map>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/python_json.hpp"

namespace tokenmill {
namespace {

std::span<const FieldValue> one_or_many(const FieldValue& value) {
  return value.type == FieldValue::Type::list ? std::span(value.items) : std::span(&value, 1);
}

FieldValue named(std::string_view key, FieldValue value) {
  value.key = key;
  value.is_padding = false;
  return value;
}

FieldValue pair_of(FieldValue first, FieldValue second) {
  FieldValue object{FieldValue::Type::object, {}, {}, {}};
  object.items.push_back(std::move(first));
  object.items.push_back(std::move(second));
  return object;
}

std::string without(std::string_view text, std::string_view part) {
  std::string rest;
  for (size_t at = 0; !part.empty() && (at = text.find(part)) != std::string_view::npos;) {
    rest += text.substr(0, at);
    text.remove_prefix(at + part.size());
  }
  return rest.append(text);
}

[[noreturn]] void throw_not_json(std::string_view what) {
  throw BadRecord(Drop("bad_conversation"), "{} is not JSON, or is nested over 32 deep; repair it",
                  what);
}

struct CallFields {
  const FieldValue* id;  // May be null.
  const FieldValue* name;
  const FieldValue* arguments;
};

CallFields read_call(const FieldValue& call, FieldUsage& usage) {
  const FieldValue* const inner = call.find("function");
  const FieldValue* const name = (inner != nullptr ? *inner : call).find("name");
  const FieldValue* const arguments = (inner != nullptr ? *inner : call).member("arguments");
  if (name == nullptr || arguments == nullptr) {
    throw BadRecord(Drop("bad_conversation"),
                    R"(a tool call lacks its "name" or "arguments"; repair it)");
  }
  usage.use(call.find("type"));
  return {usage.use(call.find("id")), usage.use(name), usage.use(arguments)};
}

}  // namespace

std::string_view find_between(std::string_view text, std::string_view start, std::string_view end) {
  const size_t first = text.find(start);
  if (first == std::string_view::npos) return {};
  const size_t last = text.find(end, first + start.size());
  return last == std::string_view::npos ? "" : text.substr(first, last + end.size() - first);
}

const Template::Tools& ToolWriter::format() const {
  if (form_.tools) return *form_.tools;
  throw BadRecord(Drop("bad_conversation"),
                  "it uses tools, which {} cannot express; use --template qwen, qwen3 or llama3",
                  form_.name);
}

std::string ToolWriter::definitions(const FieldValue& tools) {
  const FieldValue* list =
      tools.type == FieldValue::Type::string ? parser_.parse(tools.text) : &tools;
  if (list == nullptr) throw_not_json("the list of tools");
  usage_.use(&tools);
  std::string text;
  for (const FieldValue& tool : one_or_many(*list)) {
    if (tool.type != FieldValue::Type::object) {
      throw BadRecord(Drop("bad_conversation"), "a tool is not a JSON object; repair it");
    }
    const FieldValue* type = tool.find("type");
    const FieldValue function{FieldValue::Type::string, "type", "function", {}};
    std::string json;
    dump_as_python(type != nullptr && type->text == function.text
                       ? tool
                       : pair_of(function, named("function", tool)),
                   format().indent, max_bytes_ - std::min(max_bytes_, text.size()), json);
    text += filled(format().definition, json);
  }
  return text.empty() ? text : filled(filled(format().prompt, date_, "{{date}}"), text);
}

std::string ToolWriter::write_calls(const FieldValue& calls, bool has_quoted_arguments) {
  const Template::Tools& tools = format();
  const std::span<const FieldValue> all = one_or_many(calls);
  std::string text;
  last_calls_.clear();
  for (const FieldValue& call : all) {
    auto [id, name, arguments] = read_call(call, usage_);
    last_calls_.push_back({id != nullptr ? id->text : "", name->text});
    if (arguments->is_null()) {
      arguments = parser_.parse("{}");
    } else if (has_quoted_arguments && arguments->type == FieldValue::Type::string) {
      arguments = parser_.parse(trimmed(arguments->text).empty() ? "{}" : arguments->text);
      if (arguments == nullptr) throw_not_json("a tool call's \"arguments\"");
    }
    std::string json;
    dump_as_python(pair_of(named("name", *name), named(tools.arguments_key, *arguments)), 0,
                   max_bytes_, json);
    if (!text.empty()) text += tools.call.empty() ? ", " : "\n";
    text += tools.call.empty() ? json : filled(tools.call, json);
  }
  return tools.call.empty() && all.size() != 1 ? '[' + text + ']' : text;
}

std::string ToolWriter::calls(const FieldValue& calls, std::string_view said) {
  if (format().call.empty() && !said.empty()) {
    throw BadRecord(Drop("bad_conversation"),
                    "a message has both text and a tool call, which {} cannot express; remove one",
                    form_.name);
  }
  const bool needs_line = !said.empty() && !said.ends_with('\n');
  return std::string(said) + (needs_line ? "\n" : "") + write_calls(calls, true);
}

std::pair<std::string, const FieldValue*> ToolWriter::split_calls(std::string_view text) {
  constexpr std::string_view kStart = "<tool_call>";
  constexpr std::string_view kEnd = "</tool_call>";
  constexpr std::string_view kThoughtClosing = "</think>";
  const bool looks_like_json = trimmed(text).starts_with('{') || trimmed(text).starts_with('[');
  std::string before;
  std::string json;
  if (const std::string_view call = find_between(text, kStart, kEnd); !call.empty()) {
    before = without(text, call);
    json = call.substr(kStart.size(), call.size() - kStart.size() - kEnd.size());
  } else if (form_.is_jinja && !looks_like_json &&
             text.find(kThoughtClosing) != std::string_view::npos) {
    // The model's template reads a thought in any spelling.
    before = text.substr(0, text.find(kThoughtClosing) + kThoughtClosing.size());
    json = text.substr(before.size());
  } else {
    before = find_between(text, kThoughtStart, kThoughtEnd);
    json = without(text, before);
  }
  const FieldValue* calls = usage_.parse(json);
  if (calls == nullptr) throw_not_json("a tool call");
  return {std::move(before), calls};
}

std::string ToolWriter::calls_in(std::string_view text) {
  format();
  const auto [before, calls] = split_calls(text);
  return before + write_calls(*calls, false);
}

const FieldValue* ToolWriter::definition_list(const FieldValue& tools) {
  const FieldValue* list =
      tools.type == FieldValue::Type::string ? usage_.parse(tools.text) : &tools;
  if (list == nullptr) throw_not_json("the list of tools");
  usage_.use(&tools);
  for (const FieldValue& tool : one_or_many(*usage_.use(list))) {
    if (tool.type == FieldValue::Type::object) continue;
    throw BadRecord(Drop("bad_conversation"), "a tool is not a JSON object; repair it");
  }
  return list->type == FieldValue::Type::list && list->items.empty() ? nullptr : list;
}

void ToolWriter::add_calls(const FieldValue& calls, Message& message) {
  for (const FieldValue& call : one_or_many(calls)) {
    auto [id, name, arguments] = read_call(call, usage_);
    if (arguments->is_null() || arguments->type == FieldValue::Type::string) {
      const bool is_empty = arguments->is_null() || trimmed(arguments->text).empty();
      arguments = usage_.use(usage_.parse(is_empty ? "{}" : arguments->text));
      if (arguments == nullptr) throw_not_json("a tool call's \"arguments\"");
    }
    message.calls.push_back({id != nullptr ? id->text : "", name->text, arguments,
                             call.find("function") != nullptr ? &call : nullptr});
  }
}

void ToolWriter::add_calls_in(Message& message) {
  auto [before, calls] = split_calls(message.text);
  add_calls(*calls, message);
  message.text = std::move(before);
  message.content = nullptr;
}

// If any result has no id of a call, all keep their order, and their ids are reported as unused.
std::vector<const FieldValue*> ToolWriter::in_order_of_calls(std::span<const FieldValue> results) {
  std::multimap<std::string_view, size_t> open_calls;
  for (size_t call = 0; call < last_calls_.size(); ++call) {
    open_calls.emplace(last_calls_[call].id, call);
  }
  std::vector<const FieldValue*> ordered;
  std::map<size_t, const FieldValue*> by_call;
  for (const FieldValue& result : results) {
    ordered.push_back(&result);
    const FieldValue* const id = result.find("tool_call_id");
    if (id == nullptr) continue;
    const auto call = open_calls.lower_bound(id->text);
    if (call == open_calls.end() || call->first != id->text) continue;
    by_call.emplace(call->second, &result);
    open_calls.erase(call);
  }
  if (by_call.size() == results.size()) {
    for (const auto& [call, result] : by_call) {
      if (call >= ordered.size()) {
        throw BadRecord(Drop("bad_conversation"),
                        "a tool call has no result, though a later one has; add its result");
      }
      ordered[call] = result;
      usage_.use(result->find("tool_call_id"));
    }
  }
  for (size_t call = 0; call < std::min(ordered.size(), last_calls_.size()); ++call) {
    const FieldValue* const name = ordered[call]->find("name");
    if (name != nullptr && name->text == last_calls_[call].name) usage_.use(name);
  }
  return ordered;
}

}  // namespace tokenmill
