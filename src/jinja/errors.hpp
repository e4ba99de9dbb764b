#pragma once

#include "core/error.hpp"

namespace tokenmill::jinja {

/// The template is not Jinja, or uses syntax that is not implemented. The text starts with a line.
class SyntaxError : public Error {
 public:
  using Error::Error;
};

/// The template failed on this data, as it would in jinja2, or reached something that is not
/// implemented.
class RenderError : public Error {
 public:
  using Error::Error;
};

/// A render went past its limit on steps or depth.
class LimitError : public RenderError {
 public:
  using RenderError::RenderError;
};

/// A render went past its limit on memory.
class MemoryLimitError : public LimitError {
 public:
  using LimitError::LimitError;
};

}  // namespace tokenmill::jinja
