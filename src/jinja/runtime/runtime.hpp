#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <span>
#include <string_view>

#include "jinja/errors.hpp"
#include "jinja/runtime/memory.hpp"

namespace tokenmill::jinja {

/// What every operation of a render needs: its memory, its output and its limits.
class Runtime {
 public:
  /// In nested calls, blocks, expressions and values together. It bounds the C++ stack.
  static constexpr uint32_t kMaxDepth = 1000;

  /// Counts nesting for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Runtime& runtime, uint32_t levels = 1) : runtime_(runtime), levels_(levels) {
      if (runtime.depth_ + levels > kMaxDepth) throw LimitError("it recurses too deeply");
      runtime.depth_ += levels;
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { runtime_.depth_ -= levels_; }

   private:
    Runtime& runtime_;
    uint32_t levels_;
  };

  void allow_steps(uint64_t steps) { steps_left_ = static_cast<int64_t>(steps); }

  /// A step is about the work of one node of the syntax tree.
  void step(size_t count = 1) {
    if ((steps_left_ -= static_cast<int64_t>(count)) < 0) throw_out_of_steps();
  }
  /// For a search or comparison in the C library.
  void step_over(size_t bytes) { step(1 + bytes / 16); }

  Arena arena;
  TextStack out{arena};
  /// What strftime_now formats.
  std::tm now{};

 private:
  [[noreturn]] static void throw_out_of_steps();

  int64_t steps_left_ = 0;
  uint32_t depth_ = 0;
};

/// The arguments of a call, without the value that a filter, test or method applies to.
struct Arguments {
  std::span<const Value> positional;
  std::span<const Member> named;

  /// The arguments in the order of `names`. The first `required` must be there, and any other that
  /// is not is Type::missing.
  template <size_t N>
  [[nodiscard]] std::array<Value, N> bind(const std::string_view (&names)[N],
                                          size_t required = 0) const {
    std::array<Value, N> bound;
    bind_into(names, required, bound);
    return bound;
  }
  [[nodiscard]] Value only() const { return bind({"value"}, 1)[0]; }
  void expect_none() const {
    if (!positional.empty() || !named.empty()) bind_into({}, 0, {});
  }

 private:
  void bind_into(std::span<const std::string_view> names, size_t required,
                 std::span<Value> bound) const;
};

/// A filter, a test, a method or a global function.
using Function = Value (*)(Runtime& runtime, Value self, const Arguments& arguments);

struct Builtin {
  std::string_view name;
  Function function;
};

/// The state of Type::function.
struct BoundFunction {
  Function function = nullptr;
  Value self;
};

inline Value bind_function(Runtime& runtime, Function function, Value self) {
  return Value::of(Type::function, runtime.arena.make(BoundFunction{function, self}));
}

/// Python's name for the type, for messages.
std::string_view type_name(Value value);

/// Throws that `value` is undefined if it is, and otherwise that its type `complaint`, such as
/// "has no length".
[[noreturn]] void throw_wrong_type(Value value, std::string_view complaint);

/// These throw for any other type.
int64_t integer_of(Value value);
int64_t integer_or(Value value, int64_t fallback);
double real_of(Value value);
Value expect_string(Value value);

}  // namespace tokenmill::jinja
