#pragma once

// Jinja, as transformers sets it up for chat templates, with strings that know the origin of each
// byte. docs/templates.md lists what is implemented.

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "jinja/errors.hpp"
#include "jinja/runtime/memory.hpp"

namespace tokenmill::jinja {

struct Tree;
class Interpreter;

/// A parsed template.
class Template {
 public:
  /// Throws SyntaxError.
  explicit Template(std::string_view source);

  /// The number by which a render is given that variable. Unset if the template never reads it.
  [[nodiscard]] std::optional<uint32_t> input(std::string_view name) const;
  /// Whether `text` is one of its names or string constants.
  [[nodiscard]] bool mentions(std::string_view text) const;
  [[nodiscard]] bool has_generation_tag() const;

 private:
  friend class Renderer;
  std::shared_ptr<const Tree> tree_;
};

struct Input {
  /// From Template::input.
  uint32_t number = 0;
  Value value;
};

/// Renders templates, one at a time, and reuses its memory.
class Renderer {
 public:
  /// `now` is what strftime_now formats.
  explicit Renderer(const std::tm& now = {});
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  /// Ends the life of the last render's values and text. The caller builds the next one's values in
  /// the arena. With those, it may take `max_bytes` beyond the renderer's own 0.6 MiB.
  Arena& restart(uint64_t max_bytes);

  /// Once after each `restart`. Throws RenderError.
  TracedText render(const Template& source, std::span<const Input> inputs, uint64_t max_steps);

  /// The line of the statement at which the last render failed.
  [[nodiscard]] uint32_t line() const;

 private:
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace tokenmill::jinja
