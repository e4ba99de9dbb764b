#pragma once

// Applies a model folder's settings to a SentencePiece model. Call these functions in this order.

#include "tokenizer/formats/formats.hpp"
#include "tokenizer/sentencepiece/model.hpp"

namespace tokenmill {

/// Gives the pieces the ids of the folder's tokenizer class: the fairseq offset. Call it before the
/// pieces go into the spec.
void renumber_pieces(const ModelConfig& config, SentencePieceModel& model, TokenizerSpec& spec);

/// Appends the tokens of the class, such as <mask>, and those that the folder declares.
void add_folder_tokens(LoadSettings settings, const SentencePieceModel& model, TokenizerSpec& spec);

/// Applies do_lower_case, and decides which pieces of text get the dummy prefix.
void apply_text_settings(LoadSettings settings, SentencePieceModel& model, TokenizerSpec& spec);

}  // namespace tokenmill
