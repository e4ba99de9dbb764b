// Each is the text of a file, made from commands().

#pragma once

#include <string>

namespace tokenmill {

std::string man_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace tokenmill
