find_package(GTest REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
add_custom_target(unit_tests)
include_directories(. ${PROJECT_SOURCE_DIR}/src)
# For test code alone. The modules that it links are those of the program.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_compile_options(-Og)
endif()

add_library(test_models STATIC support/models.cpp)
target_include_directories(test_models SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(test_models PUBLIC tokenmill_storage PkgConfig::sentencepiece)

# One program for each module, of all the sources in its folder here. None needs mpirun: what
# does is tested in program/.
foreach(module core options storage input tokenizer jinja filter document dataset checkpoint cluster
    report pipeline curate export commands cli)
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  add_executable(${module}_test ${sources})
  target_link_libraries(${module}_test
    PRIVATE tokenmill_${module} test_models GTest::gtest_main)
  target_compile_definitions(${module}_test PRIVATE TOKENMILL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME ${module} COMMAND ${module}_test)
  add_dependencies(unit_tests ${module}_test)
endforeach()

# For the test that compares the quality filters with datatrove's.
add_executable(filter_verdicts support/filter_verdicts.cpp)
target_link_libraries(filter_verdicts PRIVATE tokenmill_filter)
add_dependencies(unit_tests filter_verdicts)

# Preloaded into the program by the tests in program/.
add_library(faults MODULE support/faults.cpp)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(unit_tests faults)

target_compile_definitions(tokenizer_test
  PRIVATE TOKENMILL_SENTENCEPIECE="${sentencepiece_VERSION}")
target_include_directories(tokenizer_test SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
# Emulated 512-bit vectors are passed by value.
set_source_files_properties(tokenizer/all_kernels.cpp PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-O1")

if(TOKENMILL_FUZZ)
  add_executable(fuzz_records fuzz/records.cpp)
  add_executable(fuzz_tokenizer fuzz/tokenizer.cpp)
  add_executable(fuzz_jinja fuzz/jinja.cpp)
  target_link_libraries(fuzz_jinja PRIVATE tokenmill_jinja -fsanitize=fuzzer)
  target_link_libraries(fuzz_records PRIVATE tokenmill_input -fsanitize=fuzzer)
  target_link_libraries(fuzz_tokenizer PRIVATE tokenmill_tokenizer -fsanitize=fuzzer)
  add_executable(fuzz_names fuzz/names.cpp)
  target_link_libraries(fuzz_names PRIVATE tokenmill_input -fsanitize=fuzzer)
  add_executable(fuzz_selection fuzz/selection.cpp)
  target_link_libraries(fuzz_selection PRIVATE tokenmill_filter -fsanitize=fuzzer)
  add_dependencies(fuzz_records tokenmill_archive)
  add_custom_target(fuzzers DEPENDS fuzz_jinja fuzz_names fuzz_records fuzz_selection fuzz_tokenizer)
endif()
