// The language itself is compared with jinja2 in program/test_jinja_language.py.

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "jinja/template.hpp"

namespace tokenmill::test {
namespace {

using jinja::Value;

// The variables a and b have the origins 1 and 2, and their bytes are shown as [1:a] and [2:b].
// Bytes from {% generation %} have a + in place of the colon.
std::string traced(std::string_view source, std::string_view a = "", std::string_view b = "") {
  const jinja::Template parsed(source);
  jinja::Renderer renderer;
  renderer.restart(1U << 20U);
  std::vector<jinja::Input> inputs;
  if (const auto number = parsed.input("a")) inputs.push_back({*number, Value::of_text(a, 1)});
  if (const auto number = parsed.input("b")) inputs.push_back({*number, Value::of_text(b, 2)});
  const jinja::TracedText output = renderer.render(parsed, inputs, 100'000);
  std::string shown;
  for (size_t i = 0; i < output.runs.size(); ++i) {
    const auto [begin, origin] = output.runs[i];
    const std::string text(output.text.substr(begin, output.end_of(i) - begin));
    const char mark = (origin & jinja::kGenerated) != 0 ? '+' : ':';
    shown += origin == jinja::kFromTemplate
                 ? text
                 : "[" + std::to_string(origin & jinja::kMaxLabel) + mark + text + "]";
  }
  return shown;
}

TEST(JinjaOrigins, SurviveJoiningAndCutting) {
  EXPECT_EQ(traced("<{{ a }}|{{ b }}>", "x", "y"), "<[1:x]|[2:y]>");
  EXPECT_EQ(traced("{{ (a + '-' + b)[1:-1] }}", "wé", "yz"), "[1:é]-[2:y]");
  EXPECT_EQ(traced("{{ (a ~ b).split(',')|join('; ') }}", "p,q", "r,s"),
            "[1:p]; [1:q][2:r]; [2:s]");
  EXPECT_EQ(traced("{{ (' ' + a + b)|trim }}", " x", "y\n"), "[1:x][2:y]");
  EXPECT_EQ(traced("{{ a.replace('-', b) }}", "p-q", "y"), "[1:p][2:y][1:q]");
}

TEST(JinjaOrigins, SurviveMacrosAndBlocks) {
  EXPECT_EQ(traced("{% macro m(x) %}({{ x }}){% endmacro %}{{ m(a)[1:] }}", "x"), "[1:x])");
  EXPECT_EQ(traced("{% set x %}{{ a }}!{% endset %}{{ x|upper }}", "x"), "[1:X]!");
}

TEST(JinjaOrigins, AnEmptyStringKeepsItsPlace) { EXPECT_EQ(traced("<{{ a }}>"), "<[1:]>"); }

TEST(JinjaOrigins, TheGenerationTagMarksItsBytes) {
  EXPECT_EQ(traced("{{ a }}{% generation %}{{ b }}.{% endgeneration %}!", "x", "y"),
            "[1:x][2+y][0+.]!");
}

TEST(JinjaTemplate, TellsWhatItReads) {
  const jinja::Template parsed("{% set own = 1 %}{{ own }}{{ given == 'word' }}");
  EXPECT_TRUE(parsed.input("given"));
  EXPECT_FALSE(parsed.input("absent"));
  EXPECT_TRUE(parsed.mentions("word"));
  EXPECT_FALSE(parsed.has_generation_tag());
}

TEST(JinjaLimits, StopARender) {
  EXPECT_THROW(traced("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"), jinja::LimitError);
  EXPECT_THROW(traced("{% for i in range(999) %}{% for j in range(9) %}{% for k in range(99) %}"
                      "{% endfor %}{% endfor %}{% endfor %}"),
               jinja::LimitError);
  EXPECT_THROW(traced("{{ 'x' * 1100000 }}"), jinja::LimitError);
}

TEST(JinjaRenderer, IsUsableAfterAnError) {
  const jinja::Template failing("a\n{% set x %}b\n{{ 1 + none }}{% endset %}");
  const jinja::Template plain("c");
  jinja::Renderer renderer;
  renderer.restart(0);
  EXPECT_THROW(renderer.render(failing, {}, 100), jinja::RenderError);
  EXPECT_EQ(renderer.line(), 3U);
  renderer.restart(0);
  EXPECT_EQ(renderer.render(plain, {}, 100).text, "c");
}

}  // namespace
}  // namespace tokenmill::test
