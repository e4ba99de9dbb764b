find_package(GTest REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
add_custom_target(unit_tests)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_compile_options(-Og)
endif()

# One program for each room. What needs MPI is tested under mpirun, in program/.
function(add_room_test room)
  cmake_parse_arguments(TEST "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${room}_test ${TEST_SOURCES})
  target_include_directories(${room}_test PRIVATE . ${PROJECT_SOURCE_DIR}/src/${room})
  target_link_libraries(${room}_test PRIVATE tokenmill_${room} GTest::gtest_main ${TEST_LINKS})
  add_test(NAME ${room} COMMAND ${room}_test)
  add_dependencies(unit_tests ${room}_test)
endfunction()

add_library(test_models STATIC support/models.cpp)
target_include_directories(test_models PRIVATE .)
target_include_directories(test_models SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(test_models PUBLIC tokenmill_core PkgConfig::sentencepiece)

add_room_test(core SOURCES core/core_test.cpp)
add_room_test(input
  SOURCES input/boundaries_test.cpp input/listing_and_plan_test.cpp input/records_test.cpp)
add_room_test(tokenizer
  SOURCES tokenizer/all_kernels.cpp tokenizer/differential_test.cpp tokenizer/formats_test.cpp
          tokenizer/kernel_test.cpp tokenizer/patterns_test.cpp tokenizer/shortcuts_test.cpp
          tokenizer/tokenizer_test.cpp
  LINKS test_models)
add_room_test(sample SOURCES sample/text_sampler_test.cpp LINKS test_models)
add_room_test(dataset SOURCES dataset/dataset_test.cpp)
add_room_test(checkpoint SOURCES checkpoint/checkpoint_test.cpp)
add_room_test(cluster SOURCES cluster/orders_test.cpp)
add_room_test(report SOURCES report/report_test.cpp)
add_room_test(cli SOURCES cli/command_line_test.cpp)

# Preloaded into the program by the tests in program/.
add_library(faults MODULE support/faults.cpp)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(unit_tests faults)

if(TOKENMILL_SANITIZE)  # Its copies of inline functions are those that the room then runs.
  target_compile_options(tokenizer_test PRIVATE -O1)
endif()
target_compile_definitions(tokenizer_test
  PRIVATE TOKENMILL_SENTENCEPIECE="${sentencepiece_VERSION}")
target_include_directories(tokenizer_test SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
# Emulated 512-bit vectors are passed by value.
set_source_files_properties(tokenizer/all_kernels.cpp PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-O1")

if(TOKENMILL_FUZZ)
  add_executable(fuzz_records fuzz/records.cpp)
  add_executable(fuzz_tokenizer fuzz/tokenizer.cpp)
  target_link_libraries(fuzz_records PRIVATE tokenmill_input -fsanitize=fuzzer)
  target_link_libraries(fuzz_tokenizer PRIVATE tokenmill_tokenizer -fsanitize=fuzzer)
  target_include_directories(fuzz_records PRIVATE .)
  target_include_directories(fuzz_tokenizer PRIVATE .)
  add_custom_target(fuzzers DEPENDS fuzz_records fuzz_tokenizer)
endif()
