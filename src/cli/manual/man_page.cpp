#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/manual/manual.hpp"
#include "cli/manual/text.hpp"
#include "commands/command.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kManPage = R"roff(.\" {note}
.TH TOKENMILL 1 "" "tokenmill {version}" "User Commands"
.nh
.ad l
.SH NAME
tokenmill \- tokenize a training corpus into HDF5 shards
.SH SYNOPSIS
{synopses}\fBtokenmill\fR [\fICOMMAND\fR] \fB\-\-help\fR
.br
\fBtokenmill \-\-version\fR
.SH DESCRIPTION
.B tokenmill
turns a corpus or a fine-tuning set into tokens for training.
It runs alone, on several local ranks, or under
.BR mpirun (1)
or Slurm.
Results go to standard output, progress and messages to standard error.
.PP
.I INPUT
is a file, a folder, a quoted glob, or @\fIFILE\fR for a list of them.
.I SIZE
is written 512M, 2GiB or as bytes; K, M and G are powers of 1,024.
.SH COMMANDS
{commands}.SH EXIT STATUS
.TP
0
The work is complete and durable.
.TP
1
It failed.
.TP
2
The command line or the config file has a mistake.
.TP
75
It stopped early: run the same command again.
.SH FILES
These are under the prefix of the installation, such as
.IR /usr .
.TP
.I share/doc/tokenmill/
The whole manual, starting from README.md.
.TP
.I share/tokenmill/configs/
Recipes for \fB\-\-config\fR, and the built-in chat templates.
.TP
.I share/tokenmill/convert.sbatch
A script for
.BR sbatch (1)
that requeues itself until the dataset is done.
.SH EXAMPLES
.EX
tokenmill convert corpus/ \-\-tokenizer tokenizer.json \-\-output dataset \-j 8
tokenmill verify dataset
tokenmill inspect dataset \-\-document 0
.EE
.SH SEE ALSO
.BR mpirun (1),
.BR sbatch (1),
.BR h5dump (1)
)roff";

// Keeps ASCII as it is typed, so that it can be searched for and pasted. The zero-width \& keeps a
// dot at the start of a line from being a request.
std::string for_roff(std::string_view text) {
  return R"(\&)" + escaped(text, {{'\\', R"(\e)"},
                                  {'-', R"(\-)"},
                                  {'\'', R"(\(aq)"},
                                  {'"', R"(\(dq)"},
                                  {'`', R"(\(ga)"},
                                  {'^', R"(\(ha)"},
                                  {'~', R"(\(ti)"}});
}

std::string roff_name(const Option& option) {
  const std::string letter =
      option.letter != 0 ? fmt::format(R"(\fB\-{}\fR, )", option.letter) : "";
  return fmt::format(R"({}\fB\-\-{}\fR)", letter, for_roff(option.name));
}

// A flag that is the same as the first command's is named, and not described again.
std::string roff_section(const Command& command) {
  const Command& first = commands().front();
  std::string text = fmt::format(".SS {}\n{}\n", for_roff(command.name), for_roff(command.purpose));
  std::vector<std::string> shared;
  for (const Option& option : command.options) {
    const Option* earlier =
        command.name == first.name ? nullptr : find_option(first.options, option.name);
    if (earlier != nullptr && earlier->description() == option.description()) {
      shared.push_back(roff_name(option));
      continue;
    }
    const std::string value =
        !option.takes_value() ? "" : fmt::format(R"( \fI{}\fR)", for_roff(option.placeholder));
    text +=
        fmt::format(".TP\n{}{}\n{}\n", roff_name(option), value, for_roff(option.description()));
  }
  if (shared.empty()) return text;
  return text + fmt::format(".PP\nAs for \\fB{}\\fR:\n{}.\n", first.name, fmt::join(shared, ",\n"));
}

}  // namespace

std::string man_page() {
  std::string synopses;
  std::string sections;
  for (const Command& command : commands()) {
    synopses += fmt::format("\\fBtokenmill {}\\fR {} [\\fIoptions\\fR]\n.br\n",
                            for_roff(command.name), for_roff(command.synopsis));
    sections += roff_section(command);
  }
  return fmt::format(kManPage, fmt::arg("note", kGeneratedNote),
                     fmt::arg("version", TOKENMILL_VERSION), fmt::arg("synopses", synopses),
                     fmt::arg("commands", sections));
}

}  // namespace tokenmill
