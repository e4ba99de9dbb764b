#include "jinja/template.hpp"

#include <algorithm>
#include <utility>

#include "jinja/interpreter.hpp"

namespace tokenmill::jinja {

Template::Template(std::string_view source) {
  auto tree = std::make_shared<Tree>();
  parse_template(source, *tree);
  resolve_names(*tree);
  tree_ = std::move(tree);
}

std::optional<uint32_t> Template::input(std::string_view name) const {
  const auto found = tree_->inputs.find(name);
  return found != tree_->inputs.end() ? std::optional(found->second) : std::nullopt;
}

bool Template::mentions(std::string_view text) const {
  return std::ranges::find(tree_->strings, text) != tree_->strings.end();
}

bool Template::has_generation_tag() const { return tree_->has_generation_tag; }

Renderer::Renderer(const std::tm& now) : interpreter_(std::make_unique<Interpreter>()) {
  interpreter_->runtime.now = now;
}

Renderer::~Renderer() = default;

Arena& Renderer::restart(uint64_t max_bytes) {
  Runtime& runtime = interpreter_->runtime;
  runtime.arena.restart(max_bytes);
  runtime.out.restart();
  return runtime.arena;
}

TracedText Renderer::render(const Template& source, std::span<const Input> inputs,
                            uint64_t max_steps) {
  interpreter_->runtime.allow_steps(max_steps);
  interpreter_->run(*source.tree_, inputs);
  return interpreter_->runtime.out.finish();
}

uint32_t Renderer::line() const { return interpreter_->line(); }

}  // namespace tokenmill::jinja
