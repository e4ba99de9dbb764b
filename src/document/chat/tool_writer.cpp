#include "document/chat/tool_writer.hpp"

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
  for (const FieldValue& call : all) {
    const FieldValue* inner = call.find("function");
    const FieldValue* name = (inner != nullptr ? *inner : call).find("name");
    const FieldValue* arguments = (inner != nullptr ? *inner : call).find("arguments");
    if (name == nullptr || arguments == nullptr) {
      throw BadRecord(Drop("bad_conversation"),
                      R"(a tool call lacks its "name" or "arguments"; repair it)");
    }
    if (has_quoted_arguments && arguments->type == FieldValue::Type::string) {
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

std::string ToolWriter::calls_in(std::string_view text) {
  constexpr std::string_view kStart = "<tool_call>";
  constexpr std::string_view kEnd = "</tool_call>";
  format();
  std::string before;
  std::string json;
  if (const std::string_view call = find_between(text, kStart, kEnd); !call.empty()) {
    before = without(text, call);
    json = call.substr(kStart.size(), call.size() - kStart.size() - kEnd.size());
  } else {
    before = find_between(text, kThoughtStart, kThoughtEnd);
    json = without(text, before);
  }
  const FieldValue* calls = parser_.parse(json);
  if (calls == nullptr) throw_not_json("a tool call");
  return before + write_calls(*calls, false);
}

}  // namespace tokenmill
