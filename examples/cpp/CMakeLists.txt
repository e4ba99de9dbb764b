cmake_minimum_required(VERSION 3.22)
project(show_document LANGUAGES CXX)

find_package(tokenmill 0.1 REQUIRED)

add_executable(show_document show_document.cpp)
target_link_libraries(show_document PRIVATE tokenmill::dataset tokenmill::tokenizer)
