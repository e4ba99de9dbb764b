#include "document/chat/template.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "document/chat/chat_options.hpp"
#include "document/chat/jinja/definition.hpp"
#include "storage/storage.hpp"

namespace tokenmill {
namespace {

// Sorted keys, so that a file that is only written another way is the same template.
using Definition = nlohmann::json;

constexpr std::pair<std::string_view, std::string_view> kBuiltIn[] = {
#include "built_in_templates.inc"
};

// Reads an object's members, and refuses any that was not asked for.
class Members {
 public:
  explicit Members(Definition object) : rest_(std::move(object)) {
    if (!rest_.is_object()) throw Error("{} is not a JSON object", rest_.dump().substr(0, 40));
  }

  template <class T>
  T take(const char* key, T fallback = {}) {
    const Definition value = rest_.value(key, Definition());
    rest_.erase(key);
    try {
      return value.is_null() ? std::move(fallback) : value.get<T>();
    } catch (const Definition::type_error&) {
      throw Error("\"{}\" cannot be {}", key, value.dump().substr(0, 40));
    }
  }

  Template::Slots take_slots(const char* key, size_t min_blanks, size_t max_blanks,
                             Template::Slots fallback = {}) {
    if (rest_.value(key, Definition()).is_string()) rest_[key] = Definition::array({rest_[key]});
    Template::Slots slots = take(key, std::move(fallback));
    size_t blanks = 0;
    for (const std::string& slot : slots) {
      if (slot == Template::kBos || slot == Template::kEos) continue;
      for (size_t at = 0; (at = slot.find("{{", at)) != std::string::npos; at += 2, ++blanks) {
        if (slot.compare(at, Template::kContent.size(), Template::kContent) == 0) continue;
        throw Error("\"{}\" has {}; only {} may stand inside a string", key,
                    slot.substr(at, slot.find("}}", at) - at + 2), Template::kContent);
      }
    }
    if (!slots.empty() && (blanks < min_blanks || blanks > max_blanks)) {
      throw Error("\"{}\" has {} {} times", key, Template::kContent, blanks);
    }
    return slots;
  }

  Template::Turn take_turn(const Template::Turn& fallback) {
    return {take_slots("user", 1, 1, fallback.user),
            take_slots("assistant", 0, 1, fallback.assistant)};
  }

  void finish() const {
    if (!rest_.empty()) throw Error("\"{}\" is no key of a template", rest_.begin().key());
  }

 private:
  Definition rest_;
};

Template::Tools read_tools(Members given) {
  Template::Tools tools{given.take<std::string>("prompt"),
                        given.take<std::string>("definition", std::string(Template::kContent)),
                        std::min(given.take<unsigned>("indent"), 8U),
                        given.take<std::string>("call"),
                        given.take<std::string>("arguments_key", "arguments"),
                        given.take_slots("result", 1, 1),
                        given.take<std::string>("between_results")};
  given.finish();
  if (tools.prompt.empty() || tools.result.empty()) {
    throw Error(R"("tools" needs "prompt" and "result")");
  }
  return tools;
}

Template::MediaTokens read_media_tokens(Members given) {
  Template::MediaTokens media{given.take<std::string>("processor"),
                              given.take<std::string>("image"), given.take<std::string>("video"),
                              given.take<std::string>("before"), given.take<std::string>("after")};
  given.finish();
  if (media.image.empty() ||
      (media.processor != "qwen2_vl" && (media.processor != "llava" || !media.video.empty()))) {
    throw Error(R"("media" needs "image", and the "processor" qwen2_vl or, with no video, llava)");
  }
  return media;
}

// tokenmill has written this definition, so it needs no checks.
void read_jinja(const Definition& definition, Template& form) {
  form.name = definition.value("name", "the Jinja template");
  form.is_jinja = form.reasoning = true;
  form.cut = Template::Cut::end;
  form.markers = definition.value("markers", Template::Slots());
  if (!definition.contains("media")) return;
  const auto text = [&](const char* key) { return definition["media"].at(key).get<std::string>(); };
  form.media = {text("processor"), text("image"), text("video"),
                text("before"),    text("after"), text("image_placeholder")};
}

std::optional<std::string_view> built_in(std::string_view name) {
  for (const auto& [known, text] : kBuiltIn) {
    if (known == name) return text;
  }
  return {};
}

Definition with_its_base(std::string_view text) {
  Definition own = Definition::parse(text);
  if (!own.is_object() || !own.contains("extends")) return own;
  const auto base =
      own["extends"].is_string() ? built_in(own["extends"].get<std::string>()) : std::nullopt;
  if (!base) throw Error("\"extends\" names no built-in template");
  Definition whole = with_its_base(*base);
  own.erase("extends");
  whole.merge_patch(own);
  return whole;
}

}  // namespace

Template::Template(const std::string& definition) {
  Definition parsed = Definition::parse(definition);
  if (parsed.contains("jinja")) {
    read_jinja(parsed, *this);
    return;
  }
  Members given(std::move(parsed));
  name = given.take<std::string>("name", "this template");
  prefix = given.take_slots("prefix", 0, 0);
  system = given.take_slots("system", 1, 1);
  default_system = given.take<std::string>("default_system");
  system_in_user = given.take<bool>("system_in_user");
  reasoning = given.take<bool>("reasoning");
  joined = given.take<bool>("joined");
  bos_if_default = given.take<bool>("bos_if_default");
  eos = given.take<std::string>("eos");
  add_tokens = given.take<Slots>("add_tokens");
  markers = given.take<Slots>("markers");

  const Turn usual = given.take_turn({{}, {std::string(kContent), std::string(kEos)}});
  for (const Definition& variant : given.take<std::vector<Definition>>("variants")) {
    Members own(variant);
    variants.push_back(own.take_turn(usual));
    own.finish();
  }
  if (variants.empty()) variants.push_back(usual);

  constexpr std::array<std::string_view, 3> kCuts{"turns", "end", "halve"};
  const auto* named = std::find(kCuts.begin(), kCuts.end(),
                                given.take<std::string>("cut", joined ? "end" : "turns"));
  if (named == kCuts.end()) throw Error("\"cut\" is one of {}", fmt::join(kCuts, ", "));
  cut = static_cast<Cut>(named - kCuts.begin());
  if (const auto own = given.take<Definition>("tools"); !own.is_null()) {
    tools = read_tools(Members(own));
  }
  if (const auto own = given.take<Definition>("media"); !own.is_null()) {
    media = read_media_tokens(Members(own));
  }
  given.finish();

  for (const Turn& turn : variants) {
    if (turn.user.empty()) throw Error("it has no \"user\"");
  }
  for (const Slots& tokens : {add_tokens, markers}) {
    if (std::count(tokens.begin(), tokens.end(), "") > 0) throw Error("it has an empty token");
  }
  if ((joined && (cut == Cut::turns || reasoning)) || (cut == Cut::halve && media)) {
    throw Error(R"(its "cut", "joined", "reasoning" and "media" do not go together)");
  }
}

bool Template::uses(std::string_view slot) const {
  const auto has = [&](const Slots& slots) {
    return std::find(slots.begin(), slots.end(), slot) != slots.end();
  };
  return has(prefix) || has(system) || (tools && has(tools->result)) ||
         std::any_of(variants.begin(), variants.end(),
                     [&](const Turn& turn) { return has(turn.user) || has(turn.assistant); });
}

bool Template::needs_answer() const {
  if (is_jinja) return true;
  return std::any_of(variants.begin(), variants.end(), [](const Turn& turn) {
    return std::any_of(turn.assistant.begin(), turn.assistant.end(), [](const std::string& slot) {
      return slot.find(kContent) != std::string::npos;
    });
  });
}

std::string filled(std::string_view pattern, std::string_view content, std::string_view blank) {
  std::string text(pattern);
  const size_t at = text.find(blank);
  return at == std::string::npos ? text : text.replace(at, blank.size(), content);
}

// The keys of a definition are sorted.
bool ChatOptions::is_jinja() const { return definition.starts_with(R"({"jinja":)"); }

std::vector<std::string_view> built_in_templates() {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : kBuiltIn) names.push_back(name);
  return names;
}

std::string load_template(const std::string& name_or_file) {
  if (std::optional<std::string> jinja = load_jinja_template(name_or_file)) return *jinja;
  const std::optional<std::string_view> known = built_in(name_or_file);
  const std::optional<FileStatus> file = known ? std::nullopt : stat_file(name_or_file);
  if (!known && (!file || file->kind != FileStatus::Kind::file)) {
    throw UsageError("--template takes auto, a .jinja file, a JSON file or one of {}, not \"{}\"",
                     fmt::join(built_in_templates(), ", "), name_or_file);
  }
  const auto refuse = [&](std::string_view cause) {
    return UsageError("{} is no template: {}; see docs/templates.md", name_or_file, cause);
  };
  try {
    if (file && file->stamp.size > 256 * kKiB) throw Error("it is over 256 KiB");
    const std::string text = known ? std::string(*known) : read_file(name_or_file);
    if (!is_valid_utf8(text)) throw Error("it is not saved as UTF-8");
    if (std::count(text.begin(), text.end(), '[') + std::count(text.begin(), text.end(), '{') >
        10000) {
      throw Error("it has over 10,000 brackets");
    }
    Definition definition = with_its_base(text);
    if (definition.contains("jinja")) throw Error("\"jinja\" is no key of a template");
    if (known) definition["name"] = name_or_file;
    std::string line = definition.dump();
    static_cast<void>(Template(line));
    return line;
  } catch (const Definition::exception& error) {
    const std::string_view cause = error.what();
    throw refuse(cause.substr(cause.find("] ") + 2, 200));
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw refuse(error.what());
  }
}

void add_template_tokens(const std::string& definition, TokenizerOptions& options) {
  const Template parsed(definition);
  options.needed_markers = parsed.add_tokens;
  if (!parsed.eos.empty())
    options.needed_markers.insert(options.needed_markers.begin(), parsed.eos);
  (parsed.is_jinja ? options.turn_markers : options.markers) = parsed.markers;
  options.has_template = true;
}

}  // namespace tokenmill
