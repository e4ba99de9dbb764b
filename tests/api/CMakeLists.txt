# A user's project, which tests/program/test_install.py builds outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tokenmill GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(tokenmill)
else()
  find_package(tokenmill 0.1 REQUIRED COMPONENTS dataset tokenizer)
  add_subdirectory(${EXAMPLE} example)
endif()

add_executable(use_api use_api.cpp)
target_link_libraries(use_api PRIVATE tokenmill::dataset tokenmill::tokenizer)
