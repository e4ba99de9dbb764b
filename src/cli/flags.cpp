#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tokenmill {
namespace {

constexpr Flag kHelp{"help", "", "show this help", 'h'};
constexpr Flag kRanks{"ranks", "N", "outside a launcher, start N local ranks", 'j'};
constexpr Flag kOverwrite{"overwrite", "",
                          "replace a different job's output; removes only what tokenmill wrote"};
constexpr Flag kConfig{"config", "FILE", "read options from an INI file; the command line wins"};
constexpr Flag kMemoryLimit{"memory-limit", "SIZE",
                            "peak resident memory of each rank (default: the lesser of 1G and 80% "
                            "of the rank's share of its cgroup, Slurm grant or host)"};
constexpr Flag kFormat{"format", "NAME",
                       "text, jsonl, json, csv, tsv or parquet (default: from content and name)"};
constexpr Flag kField{"field", "PATH",
                      "the field or column that holds the text; a.b[0] reaches inside, and a "
                      "number from 1 is a column of CSV (default: text)"};
constexpr Flag kTextPattern{"text-pattern", "STR",
                            R"(text made of several fields: '{title}\n\n{body}')"};
constexpr Flag kDelimiter{"delimiter", "CHAR",
                          "between the cells of CSV or TSV (default: from the file)"};
constexpr Flag kHeader{"header", "yes|no",
                       "whether a table's first row names its columns; needed with column numbers"};
constexpr Flag kQuoting{"quoting", "STYLE",
                        "csv, or none if quotes in a table are plain text (default: csv)"};
constexpr Flag kEncoding{"encoding", "NAME",
                         "any that iconv knows (default: UTF-8, or what a byte order mark says)"};
constexpr Flag kInvalidUtf8{"invalid-utf8", "POLICY",
                            "reject the record, or replace the bytes by U+FFFD (default: reject)"};
constexpr Flag kDamagedFiles{
    "damaged-files", "POLICY",
    "fail, or salvage what can be read of a cut-off or corrupt file (default: fail)"};
constexpr Flag kDocument{"document", "UNIT",
                         "one document of plain text: line, paragraph or file (default: line)"};
constexpr Flag kSeparator{"separator", "STR",
                          R"(a string between documents of plain text; \n, \t and \\ are escapes)"};
constexpr Flag kMaxRecordSize{"max-record-size", "SIZE",
                              "a larger structured record is a bad record (default: 64M)"};
constexpr Flag kBadRecords{"bad-records", "POLICY", "fail or skip (default: fail)"};

constexpr std::array kCorpusFlags{
    Flag{"tokenizer", "PATH",
         "a tokenizer.json; a SentencePiece, tiktoken or YouTokenToMe file; a model folder; or a "
         "model's name in the local Hugging Face cache"},
    Flag{"output", "DIR", "the dataset's folder; the same command goes on where it stopped"},
    kRanks,
    kConfig,
    kMemoryLimit,
    Flag{"part-size", "SIZE", "input bytes in a part (default: from corpus size and rank count)"},
    kFormat,
    kField,
    kTextPattern,
    kDelimiter,
    kHeader,
    kQuoting,
    kDocument,
    kSeparator,
    Flag{"cut-text-at", "SIZE", "cut longer plain text near multiples of this (default: 8M)"},
    kMaxRecordSize,
    kEncoding,
    kInvalidUtf8,
    kBadRecords,
    kDamagedFiles,
    Flag{"max-length", "N", "the most tokens of a document, BOS and EOS included"},
    Flag{"overlong", "POLICY", "truncate, drop or split a longer one (default: truncate)"},
    Flag{"bos", "TOKEN",
         "before each document: auto, none or a token (default: as the reference does)"},
    Flag{"eos", "TOKEN", "after each document: auto, none or a token (default: the tokenizer's)"},
    Flag{"special-tokens", "POLICY",
         "text or parse: whether <|endoftext|> in a record is text or the token (default: text)"},
    Flag{"add-token", "STR", "append a token to the vocabulary; may be repeated", 0, true},
    Flag{"tiktoken-pattern", "STR",
         "for a tiktoken file that is not a standard one: its split pattern, or the name of the "
         "standard encoding that has it"},
    Flag{"prepare-text", "NAME", "for YouTokenToMe: none or ru_transformers (default: none)"},
    Flag{"sentencepiece-version", "V",
         "whose ids a unigram .model gives; they changed with 0.2.2 (default: 0.2.2 and later)"},
    Flag{"encoder", "NAME",
         "auto, plain, library, or a kernel of the tuned encoder: portable, avx2 or avx512; all "
         "give the same ids (default: auto)"},
    Flag{"compression", "NAME",
         "none, or gzip for smaller shards that are slower to write and to read (default: none)"},
    kOverwrite,
    kHelp,
    Flag{"template", "NAME",
         "read records as conversations, by a JSON file or a built-in template such as qwen3, "
         "llama3 or qwen2_vl; the flags below need it"},
};

constexpr std::array kTemplateFlags{
    Flag{"kind", "KIND",
         "preference, or chat for the chosen side alone (default: by the first record)"},
    Flag{"mask-history", "", "train on the last answer only"},
    Flag{"train-on-prompt", "", "train on the questions too"},
    Flag{"system", "STR", "the system message of records that have none (default: the template's)"},
    Flag{"date", "STR", "what Llama 3's prompt for tools gives as today (default: 26 Jul 2024)"},
    Flag{"seed", "N", "for the choice among a template's variants (default: 0)"},
    Flag{"messages-field", "PATH", "the list of messages, if it has an unusual name; likewise:"},
    Flag{"role-field", "PATH", "a message's speaker"},
    Flag{"content-field", "PATH", "a message's text"},
    Flag{"prompt-field", "PATH", "the question"},
    Flag{"input-field", "PATH", "what follows the question, on a new line"},
    Flag{"response-field", "PATH", "the answer"},
    Flag{"chosen-field", "PATH", "the better answer of a pair"},
    Flag{"rejected-field", "PATH", "the worse answer"},
    Flag{"history-field", "PATH", "earlier [question, answer] pairs"},
    Flag{"system-field", "PATH", "the system message"},
    Flag{"tools-field", "PATH", "the definitions of tools"},
    Flag{"images-field", "PATH", "the paths of images"},
    Flag{"videos-field", "PATH", "the paths of videos"},
    Flag{"role", "NAME=ROLE",
         "an unusual speaker is system, user, assistant, call or result; may be repeated", 0, true},
    Flag{"media-dir", "DIR", "where the paths of media start (default: each input's folder)"},
    Flag{"image-max-pixels", "N", "larger images are shrunk to this area (default: 589824)"},
    Flag{"image-min-pixels", "N", "smaller ones are enlarged (default: 1024)"},
    Flag{"video-max-pixels", "N", "likewise for a video's frames (default: 65536)"},
    Flag{"video-min-pixels", "N", "(default: 256)"},
    Flag{"video-max-frames", "N", "the most frames taken of a video (default: 128)"},
    Flag{"video-fps", "N", "the frames taken of each second (default: 2)"},
};

template <size_t First, size_t Second>
constexpr auto joined(const std::array<Flag, First>& first,
                      const std::array<Flag, Second>& second) {
  std::array<Flag, First + Second> all{};
  std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), all.begin()));
  return all;
}

constexpr auto kConvertFlags = joined(kCorpusFlags, kTemplateFlags);

constexpr Flag kJson{"json", "", "print JSON"};

// All of convert's, so that one command line or config file serves both.
constexpr auto kEstimateFlags = [] {
  auto flags = joined(std::array{kJson}, kConvertFlags);
  for (Flag& flag : flags) {
    if (flag.name == "ranks") flag.help = "also give the time on N ranks; none are started";
    if (flag.name == "output") flag.help = "is passed over as an input; nothing is written";
    if (flag.name == "overwrite") flag.help = "has no effect";
  }
  return flags;
}();

constexpr std::array kExportFlags{
    Flag{"to", "FORMAT", "megatron or cerebras; for llama-factory, see python -m tokenmill"},
    Flag{"output", "PATH", "for megatron, what comes before .bin and .idx; for cerebras, a folder"},
    Flag{"split", "SIDE", "train or validation (default: all documents)"},
    Flag{"validation-share", "F", "the share of the documents on that side (default: 0.01)"},
    Flag{"shuffle", "", "write the documents in a random order"},
    Flag{"seed", "N", "of the split and the shuffle (default: 0)"},
    Flag{"file-size", "SIZE",
         "for cerebras: of each file, unless that makes over 256 (default: 256M)"},
    kRanks,
    kMemoryLimit,
    Flag{"overwrite", "", "replace an earlier export"},
    kHelp,
};

constexpr std::array kInspectFlags{
    Flag{"document", "N", "decode document N, counted from 0, and name its origin"},
    kJson,
    kHelp,
};

constexpr std::array kVerifyFlags{
    Flag{"against-input", "", "also encode a sample again from its origins, by the plain path"},
    Flag{"sample", "N", "the documents in that sample (default: 8 to 2,000, by their length)"},
    kRanks,
    kMemoryLimit,
    kHelp,
};

constexpr std::array kMergeFlags{
    Flag{"output", "DIR", "the new dataset's folder; its shards are hard links where they can be"},
    kOverwrite,
    kHelp,
};

constexpr std::array kTrainFlags{
    Flag{"vocab-size", "N", "pieces in the model, 259 of them control and byte pieces"},
    Flag{"output", "FILE", "the .model file to write"},
    Flag{"sample-size", "SIZE", "the most text to train on (default: 256M)"},
    kConfig,
    kMemoryLimit,
    kFormat,
    kField,
    kTextPattern,
    kDelimiter,
    kHeader,
    kQuoting,
    kDocument,
    kSeparator,
    kMaxRecordSize,
    kEncoding,
    kInvalidUtf8,
    kBadRecords,
    kDamagedFiles,
    Flag{"overwrite", "", "replace the file if it exists"},
    kHelp,
};

constexpr std::array kCommands{
    Command{"convert", "INPUT... --tokenizer PATH --output DIR",
            "Tokenize a corpus into HDF5 shards, an index and a length histogram.", kConvertFlags},
    Command{"estimate", "INPUT... --tokenizer PATH",
            "Say from a sample what convert would give and cost, writing nothing.", kEstimateFlags},
    Command{"inspect", "DIR", "Show a dataset's summary, or one of its documents.", kInspectFlags},
    Command{"verify", "DIR", "Read all of a dataset, and name whatever is wrong.", kVerifyFlags},
    Command{"merge", "DIR... --output DIR", "Join datasets without tokenizing again.", kMergeFlags},
    Command{"export", "DIR --to FORMAT --output PATH",
            "Write a dataset's tokens as Megatron or Cerebras reads them.", kExportFlags},
    Command{"train-tokenizer", "INPUT... --vocab-size N --output FILE",
            "Train a SentencePiece BPE model on a sample of a corpus.", kTrainFlags},
};

constexpr size_t kIndent = 26;

std::string wrapped(std::string_view text) {
  constexpr size_t kWidth = 80 - kIndent;
  std::string lines;
  while (text.size() > kWidth) {
    const size_t space = text.rfind(' ', kWidth);
    lines += fmt::format("{}\n{:{}}", text.substr(0, space), "", kIndent);
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

}  // namespace

const Flag* Command::find(std::string_view flag) const {
  const auto found =
      std::find_if(flags.begin(), flags.end(), [&](const Flag& f) { return f.name == flag; });
  return found == flags.end() ? nullptr : &*found;
}

std::string Command::help() const {
  std::string text =
      fmt::format("Usage: tokenmill {} {} [options]\n\n{}\n\n", name, synopsis, purpose);
  for (const Flag& flag : flags) {
    const std::string letter = flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "";
    text += fmt::format("{:{}}{}\n", fmt::format("  {}--{} {}", letter, flag.name, flag.value),
                        kIndent, wrapped(flag.help));
  }
  if (synopsis.starts_with("INPUT")) {
    text +=
        "\nINPUT is a file, a folder, a quoted glob, or @FILE for a list of them.\n"
        "SIZE is written 512M, 2GiB or as bytes; K, M and G are powers of 1,024.\n";
  }
  return text;
}

std::span<const Command> commands() { return kCommands; }

std::span<const Flag> flags_of_templates() { return kTemplateFlags; }

std::string general_help() {
  std::string text = "tokenmill turns a corpus into tokens for training.\n\nCommands:\n";
  for (const Command& command : kCommands) {
    text += fmt::format("  tokenmill {} {}\n      {}\n", command.name, command.synopsis,
                        command.purpose);
  }
  return text +
         "\ntokenmill COMMAND --help lists a command's options; tokenmill --version the version.\n"
         "Exit status: 0 complete and durable, 1 failed, 2 wrong usage,\n"
         "75 stopped early: run the same command again.\n";
}

}  // namespace tokenmill
