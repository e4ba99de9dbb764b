// Run by the build: writes the man page and the completions into a folder.

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "cli/manual/manual.hpp"
#include "core/error.hpp"

namespace {

void write_text(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path);
  file << text;
  file.close();
  if (!file) throw tokenmill::Error("cannot write {}", path.string());
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count != 2) throw tokenmill::UsageError("usage: tokenmill_write_manual DIR");
    const std::filesystem::path folder = arguments[1];
    std::filesystem::create_directories(folder);
    write_text(folder / "tokenmill.1", tokenmill::man_page());
    write_text(folder / "tokenmill.bash", tokenmill::bash_completion());
    write_text(folder / "_tokenmill", tokenmill::zsh_completion());
    write_text(folder / "tokenmill.fish", tokenmill::fish_completion());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
