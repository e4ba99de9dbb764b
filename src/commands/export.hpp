#pragma once

#include "commands/command.hpp"

namespace tokenmill {

Command export_command();

}  // namespace tokenmill
