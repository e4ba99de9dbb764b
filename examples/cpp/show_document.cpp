// Prints one document of a dataset, and the ids that its tokenizer gives for a text.
//   show_document DATASET NUMBER TEXT

#include <exception>
#include <iostream>
#include <string>
#include <tokenmill/dataset/dataset.hpp>
#include <tokenmill/tokenizer/codec.hpp>

namespace {

void print(const char* name, const auto& numbers) {
  std::cout << name << ':';
  for (const unsigned number : numbers) std::cout << ' ' << number;
  std::cout << '\n';
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: show_document DATASET NUMBER TEXT\n";
    return 2;
  }
  try {
    const tokenmill::Dataset dataset(arguments[1]);
    const tokenmill::Dataset::Document document = dataset.document(std::stoull(arguments[2]));
    std::cout << "documents: " << dataset.documents() << '\n';
    std::cout << "origin: " << document.origin.path << ' ' << document.origin.position << '\n';
    print("ids", document.ids);
    print("mask", document.mask);

    tokenmill::Codec codec(dataset.tokenizer_folder());
    print("encoded", codec.encode(arguments[3]));
    std::cout << "text: " << codec.decode(document.ids) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
