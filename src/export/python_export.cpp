#include "export/python_export.hpp"

#include <sstream>
#include <vector>

#include "core/child_process.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"
#include "core/plugin.hpp"

namespace tokenmill {
namespace {

// The current folder must not shadow a module. The program's own copy of the package comes last, so
// one that the user has installed wins.
constexpr const char* kRunPackage = R"(
import runpy, sys
sys.path[:] = [folder for folder in sys.path if folder] + sys.argv[1:3]
del sys.argv[1:3]
try:
    import tokenmill
except ImportError as error:
    sys.exit(f"this export runs in {sys.executable}, which lacks {error.name}; run pip install "
             "h5py pyarrow xxhash there, or name another Python in TOKENMILL_PYTHON")
runpy.run_module("tokenmill", run_name="__main__")
)";

}  // namespace

std::string export_with_python(std::span<const std::string> arguments, Console& console) {
  const std::string named = first_variable({"TOKENMILL_PYTHON"});
  std::vector<std::string> words{named.empty() ? "python3" : named,
                                 "-c",
                                 kRunPackage,
                                 program_folder() / "python",
                                 program_folder() / "../share/tokenmill/python",
                                 "export"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const ChildResult result = run_child(words);

  constexpr std::string_view kPrefix = "tokenmill: ";
  std::vector<std::string> messages;
  std::istringstream lines(result.errors);
  for (std::string line; std::getline(lines, line);)
    messages.push_back(line.substr(line.starts_with(kPrefix) ? kPrefix.size() : 0));
  std::string last = fmt::format("{} ended with status {}", words[0], result.status);
  if (result.status != 0 && !messages.empty()) {
    last = messages.back();
    messages.pop_back();
  }
  for (const std::string& message : messages) console.message(message);
  if (result.status == 2) throw UsageError("{}", last);
  if (result.status != 0) throw Error("{}", last);
  return result.output;
}

}  // namespace tokenmill
