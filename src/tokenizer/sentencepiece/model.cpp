#include "sentencepiece/model.hpp"

#include <protozero/pbf_reader.hpp>

namespace tokenmill {
namespace {

using Model = SentencePieceModel;
using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// Field numbers are those of sentencepiece_model.proto.
constexpr uint32_t varint(uint32_t field) { return protozero::tag_and_type(field, Wire::varint); }
constexpr uint32_t bytes(uint32_t field) {
  return protozero::tag_and_type(field, Wire::length_delimited);
}

std::string_view get_bytes(pbf_reader& message) {
  const auto view = message.get_view();
  return {view.data(), view.size()};
}

Model::Piece read_piece(pbf_reader message) {
  Model::Piece piece;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1):
        piece.text = get_bytes(message);
        break;
      case protozero::tag_and_type(2, Wire::fixed32):
        piece.score = message.get_float();
        break;
      case varint(3):
        piece.type = static_cast<Model::Type>(message.get_enum());
        break;
      default:
        message.skip();
    }
  }
  return piece;
}

void read_trainer_spec(pbf_reader message, Model& model) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case varint(3):
        model.algorithm = static_cast<Model::Algorithm>(message.get_enum());
        break;
      case varint(24):
        model.whitespace_as_suffix = message.get_uint64() != 0;
        break;
      case bytes(47):
        if (const std::string_view name = get_bytes(message); !name.empty()) model.eos_piece = name;
        break;
      case varint(35):
        model.byte_fallback = message.get_uint64() != 0;
        break;
      default:
        message.skip();
    }
  }
}

void read_normalizer_spec(pbf_reader message, Model& model) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(2):
        model.character_map = get_bytes(message);
        break;
      case varint(3):
        model.add_dummy_prefix = message.get_uint64() != 0;
        break;
      case varint(4):
        model.remove_extra_whitespaces = message.get_uint64() != 0;
        break;
      case varint(5):
        model.escape_whitespaces = message.get_uint64() != 0;
        break;
      default:
        message.skip();
    }
  }
}

}  // namespace

SentencePieceModel::SentencePieceModel(std::string_view file_bytes) {
  pbf_reader message(file_bytes.data(), file_bytes.size());
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1):
        pieces.push_back(read_piece(message.get_message()));
        break;
      case bytes(2):
        read_trainer_spec(message.get_message(), *this);
        break;
      case bytes(3):
        read_normalizer_spec(message.get_message(), *this);
        complete = true;
        break;
      default:
        message.skip();
    }
  }
}

}  // namespace tokenmill
