// Any template gives an error, or valid UTF-8 in which every byte has an origin.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/utf8.hpp"
#include "jinja/template.hpp"

namespace tokenmill {
namespace {

using jinja::Value;

Value make_messages(jinja::Arena& arena) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kMessages{
      {{"system", ""}, {"user", " é, 中\n😀 <s> %s {} "}, {"assistant", "<think>a</think>12"}}};
  const std::span<Value> messages = arena.allocate<Value>(kMessages.size());
  for (jinja::Origin i = 0; i < messages.size(); ++i) {
    const std::span<jinja::Member> members = arena.allocate<jinja::Member>(3);
    members[0] = {Value::of_text("role"), Value::of_text(kMessages[i].first)};
    members[1] = {Value::of_text("content"), Value::of_text(kMessages[i].second, i + 1)};
    members[2] = {Value::of_text("n", i + 1), Value::of_real(i / 2.0, i + 1)};
    messages[i] = jinja::dict_of(members, i + 1);
  }
  return Value::of_items(messages);
}

void check_render(std::string_view source) {
  const jinja::Template parsed(source);
  jinja::Renderer renderer;
  jinja::Arena& arena = renderer.restart(1U << 20U);
  std::vector<jinja::Input> inputs;
  if (const auto number = parsed.input("messages"))
    inputs.push_back({*number, make_messages(arena)});
  const jinja::TracedText output = renderer.render(parsed, inputs, 20'000);
  if (output.runs.empty() || output.runs.front().begin != 0) std::abort();
  for (size_t i = 0; i < output.runs.size(); ++i) {
    const auto [begin, origin] = output.runs[i];
    if (begin > output.end_of(i) || (origin & jinja::kMaxLabel) > 3) std::abort();
    if (!is_valid_utf8(output.text.substr(begin, output.end_of(i) - begin))) std::abort();
  }
}

}  // namespace
}  // namespace tokenmill

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tokenmill::check_render({reinterpret_cast<const char*>(data), size});
  } catch (const tokenmill::Error&) {
    return 0;
  }
  return 0;
}
