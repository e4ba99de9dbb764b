#include "tokenizer/sentencepiece/model.hpp"

#include "tokenizer/sentencepiece/wire.hpp"

namespace tokenmill {
namespace {

using Model = SentencePieceModel;
using Wire = WireReader;

// Field numbers are those of sentencepiece_model.proto.
Model::Piece read_piece(Wire message) {
  Model::Piece piece;
  while (message.next()) {
    switch (message.key()) {
      case Wire::bytes(1):
        piece.text = message.view();
        break;
      case Wire::fixed32(2):
        piece.score = message.real();
        break;
      case Wire::varint(3):
        piece.type = static_cast<Model::Type>(message.number());
        break;
      default:
        break;
    }
  }
  return piece;
}

void read_trainer_spec(Wire message, Model& model) {
  while (message.next()) {
    switch (message.key()) {
      case Wire::varint(3):
        model.algorithm = static_cast<Model::Algorithm>(message.number());
        break;
      case Wire::varint(24):
        model.whitespace_as_suffix = message.number() != 0;
        break;
      case Wire::bytes(47):
        if (const std::string_view name = message.view(); !name.empty()) model.eos_piece = name;
        break;
      case Wire::varint(35):
        model.byte_fallback = message.number() != 0;
        break;
      default:
        break;
    }
  }
}

void read_normalizer_spec(Wire message, Model& model) {
  while (message.next()) {
    switch (message.key()) {
      case Wire::bytes(2):
        model.character_map = message.view();
        break;
      case Wire::varint(3):
        model.add_dummy_prefix = message.number() != 0;
        break;
      case Wire::varint(4):
        model.remove_extra_whitespaces = message.number() != 0;
        break;
      case Wire::varint(5):
        model.escape_whitespaces = message.number() != 0;
        break;
      default:
        break;
    }
  }
}

}  // namespace

SentencePieceModel::SentencePieceModel(std::string_view file_bytes) {
  Wire message(file_bytes);
  while (message.next()) {
    switch (message.key()) {
      case Wire::bytes(1):
        pieces.push_back(read_piece(Wire(message.view())));
        break;
      case Wire::bytes(2):
        read_trainer_spec(Wire(message.view()), *this);
        break;
      case Wire::bytes(3):
        read_normalizer_spec(Wire(message.view()), *this);
        complete = true;
        break;
      default:
        break;
    }
  }
}

}  // namespace tokenmill
