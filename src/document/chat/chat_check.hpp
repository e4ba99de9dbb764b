#pragma once

// Checks the options of a template against the corpus, before the job starts.

#include <cstdint>
#include <string>
#include <vector>

#include "document/model_options.hpp"
#include "input/input_list.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

/// Returns whether the records are preference pairs, by the first that is a conversation. `memory`
/// is the share for a large record.
///
/// Throws if none of the first 1,000 records has the fields of a conversation, or if a field flag
/// matches nothing. A field may be rare, so it reads on until every flag has matched.
bool check_conversations(const InputList& inputs, const ReadOptions& reading,
                         const ChatOptions& chat, uint64_t memory);

/// A warning for each option that is given and has no effect with this template or these records.
/// `chat` is `options.chat`, completed from the model's folder.
std::vector<std::string> notes_on_chat_options(const ModelOptions& options, const ChatOptions& chat,
                                               bool has_pairs);

}  // namespace tokenmill
