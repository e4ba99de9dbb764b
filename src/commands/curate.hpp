#pragma once

#include "commands/command.hpp"

namespace tokenmill {

Command curate_command();

}  // namespace tokenmill
