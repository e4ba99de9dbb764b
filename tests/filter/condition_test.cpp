#include "filter/condition.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "input/extra_fields.hpp"

namespace tokenmill::test {
namespace {

KeptValue string_value(std::string_view text) { return {KeptValue::Type::string, 0, text}; }

TEST(Condition, FindsItsField) {
  EXPECT_EQ(Condition("a.b[0]>=3").field(), "a.b[0]");
  EXPECT_EQ(Condition("time in ms < 3").field(), "time in ms");
  EXPECT_EQ(Condition("made in not in [\"x in y\", \"a=b\"]").field(), "made in");
  EXPECT_EQ(Condition("title == \"war in peace\"").field(), "title");
}

TEST(Condition, RefusesWhatItWouldMisread) {
  for (const char* text :
       {"", "a", "a = 3", "== 3", "a ==", "a === 3", "a => 3", "a > 1 and b < 2", "a==1&&b==2",
        "a in []", "a in [1,", "a in [[1]]", "a == [1]", "a < true", "a < null", "a == \"x",
        "a == \"x\" \"y\"", "a in (1, 2)", "a == en,de"}) {
    EXPECT_THROW(Condition{text}, std::invalid_argument) << text;
  }
}

TEST(Condition, ComparesNumbersWithoutRounding) {
  const auto holds = [](const char* condition, const char* number) {
    return Condition(condition).holds(number_value(number));
  };
  EXPECT_EQ(holds("a == 3", "3.0"), true);
  EXPECT_EQ(holds("a > .5", "1e999"), true);
  EXPECT_EQ(holds("a == 9007199254740993", "9007199254740992.0"), false);
  EXPECT_EQ(holds("a < 18446744073709551615", "18446744073709551614"), true);
  EXPECT_EQ(holds("a < -100000000000000000000000001", "-100000000000000000000000002"), true);
  EXPECT_EQ(holds("a >= 0", "NaN"), false);
  EXPECT_EQ(holds("a != 0", "NaN"), true);
}

TEST(Condition, TellsAWrongTypeFromAnotherValue) {
  EXPECT_EQ(Condition("a == 3").holds(string_value("3")), std::nullopt);
  EXPECT_EQ(Condition("a != x").holds(KeptValue::of_integer(3)), std::nullopt);
  EXPECT_EQ(Condition("a == 1").holds({KeptValue::Type::boolean, 1}), std::nullopt);
  EXPECT_EQ(Condition("a != null").holds({KeptValue::Type::json, 0, "[]"}), true);
  EXPECT_EQ(Condition("a in [3, 'x,y', null]").holds(string_value("x,y")), true);
  EXPECT_EQ(Condition("a not in [3, null]").holds({}), false);
  EXPECT_EQ(Condition("a != None").holds_for_cell(""), false);
}

TEST(Condition, ReadsACellAsTheTypeOfItsValue) {
  EXPECT_EQ(Condition("a == 7").holds_for_cell(" 007"), true);
  EXPECT_EQ(Condition("a == 007").holds_for_cell("7"), false);
  EXPECT_EQ(Condition("a == true").holds_for_cell("True"), true);
  EXPECT_EQ(Condition("a < 3").holds_for_cell(""), false);
  EXPECT_EQ(Condition("a == \"\"").holds_for_cell(""), true);
  EXPECT_EQ(Condition("a < 3").holds_for_cell("n/a"), std::nullopt);
  EXPECT_EQ(value_of_cell("-1.5e-3"), KeptValue::of_real(-1.5e-3));
  for (const char* cell : {"007", "12e345", "NaN", "1."})
    EXPECT_EQ(value_of_cell(cell), string_value(cell));
}

}  // namespace
}  // namespace tokenmill::test
