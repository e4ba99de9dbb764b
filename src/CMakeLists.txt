# The rooms behind the C++ API, which other projects link.
set(api_rooms core dataset tokenizer)

# Each room is a library that links only the rooms and outside libraries named here, and sees only
# its own private headers. Its tests link nothing else, so a wrong dependency fails to build.
function(add_room name)
  if(TOKENMILL_LIBRARIES_ONLY AND NOT name IN_LIST api_rooms)
    return()
  endif()
  cmake_parse_arguments(ROOM "" "" "SOURCES;USES;LINKS" ${ARGN})
  list(TRANSFORM ROOM_SOURCES PREPEND ${name}/)
  list(TRANSFORM ROOM_USES PREPEND tokenmill_)
  add_library(tokenmill_${name} STATIC ${ROOM_SOURCES})
  target_include_directories(tokenmill_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${name})
  # The installed headers do not include fmt's.
  target_link_libraries(tokenmill_${name}
    PUBLIC ${ROOM_USES} $<BUILD_INTERFACE:fmt::fmt> PRIVATE fmt::fmt ${ROOM_LINKS})
endfunction()

add_room(core
  SOURCES file.cpp hash.cpp machine.cpp memory_budget.cpp module.cpp numbers.cpp pages.cpp
          stop.cpp utf8.cpp
  LINKS PkgConfig::xxhash simdjson::simdjson ${CMAKE_DL_LIBS})
add_room(input
  SOURCES comparison.cpp consumed.cpp file_opener.cpp format.cpp input_list.cpp listing.cpp
          plan.cpp record_reader.cpp separator.cpp survey.cpp text_maker.cpp text_pattern.cpp
          text_reader.cpp text_splitter.cpp window.cpp work.cpp
          bytes/decompress.cpp bytes/lookahead.cpp bytes/transcode.cpp
          json/json_field.cpp json/json_reader.cpp json/json_scanner.cpp json/jsonl_reader.cpp
          parquet/parquet_reader.cpp
          table/row_scanner.cpp table/table_layout.cpp table/table_reader.cpp
  USES core
  LINKS BZip2::BZip2 PkgConfig::unpackers simdjson::simdjson)
add_room(tokenizer
  SOURCES added_tokens.cpp decode.cpp pair_set.cpp recipe.cpp source.cpp tokenizer.cpp trie.cpp
          vocabulary.cpp
          engine/engine.cpp engine/preparer.cpp engine/scratch.cpp
          formats/formats.cpp formats/hugging_face.cpp formats/hugging_face_steps.cpp
          formats/json_parser.cpp formats/json_tree.cpp formats/settings.cpp formats/tiktoken.cpp
          formats/youtokentome.cpp
          model/bpe.cpp model/character_folder.cpp model/merge_lanes.cpp model/merge_table.cpp
          model/merger.cpp model/unigram.cpp model/word_piece.cpp
          normalize/character_map.cpp normalize/edits.cpp normalize/grapheme_mapper.cpp
          normalize/normal_form.cpp
          sentencepiece/library_model.cpp sentencepiece/model.cpp sentencepiece/normalizer.cpp
          sentencepiece/read.cpp sentencepiece/running_unigram.cpp sentencepiece/scored_bpe.cpp
          sentencepiece/trainer.cpp
          simd/kernels.cpp
          split/kinds.cpp split/pair_cuts.cpp split/pattern_cuts.cpp split/regex.cpp
          split/regex_encoding.cpp split/scanners.cpp split/simple_matchers.cpp
          unicode/code_point_table.cpp unicode/graphemes.cpp unicode/tables.cpp
  USES core
  LINKS PkgConfig::oniguruma PkgConfig::sentencepiece simdjson::simdjson)
add_room(sample
  SOURCES chat_sampler.cpp length_limiter.cpp text_sampler.cpp
          chat/chat_options.cpp chat/cutting.cpp chat/id_writer.cpp chat/json_value.cpp
          chat/message_reader.cpp chat/placeholders.cpp chat/renderer.cpp chat/shapes.cpp
          chat/template.cpp chat/tool_writer.cpp
          media/grid.cpp media/image_size.cpp media/media_meter.cpp media/processor.cpp
  USES core input tokenizer
  LINKS nlohmann_json::nlohmann_json simdjson::simdjson)
add_room(dataset
  SOURCES array_stream.cpp hdf5_file.cpp histogram.cpp index.cpp layout.cpp rejected_list.cpp
          sample_arrays.cpp shard_check.cpp shard_reader.cpp shard_writer.cpp uncut_lengths.cpp
          flat_file.cpp hdf5_compressed.cpp selection.cpp token_stream.cpp
  USES core
  LINKS HDF5::HDF5)
add_room(checkpoint
  SOURCES committed.cpp job_identity.cpp job_options.cpp output_folder.cpp output_lock.cpp
          shard_source.cpp
  USES core input tokenizer dataset
  LINKS nlohmann_json::nlohmann_json Threads::Threads)
add_room(cluster
  SOURCES group.cpp launcher.cpp orders.cpp pulse.cpp signals.cpp supervisor.cpp world.cpp
  USES core
  LINKS MPI::MPI_CXX)
add_room(report
  SOURCES charts.cpp html.cpp length_figures.cpp page.cpp progress_line.cpp report.cpp sources.cpp
          summary.cpp
  USES core dataset
  LINKS nlohmann_json::nlohmann_json)
add_room(job
  SOURCES console.cpp convert.cpp convert_parts.cpp disk_space.cpp finish.cpp input_check.cpp
          input_view.cpp inspect.cpp memory_plan.cpp merge.cpp mill.cpp output.cpp resume.cpp
          setup.cpp source_totals.cpp train_tokenizer.cpp training_sample.cpp verify.cpp
          document_view.cpp estimate/corpus_sample.cpp estimate/estimate.cpp
          export/cerebras.cpp export/export.cpp export/megatron.cpp
  USES core input tokenizer sample dataset checkpoint cluster report)
add_room(cli
  SOURCES chat_flags.cpp command_line.cpp flags.cpp ini_file.cpp settings.cpp
  USES job
  LINKS Boost::program_options)

target_sources(tokenmill_dataset PRIVATE dataset/dataset.cpp)
target_sources(tokenmill_tokenizer PRIVATE tokenizer/codec.cpp)
target_link_libraries(tokenmill_dataset PRIVATE Threads::Threads)
foreach(room ${api_rooms})
  add_library(tokenmill::${room} ALIAS tokenmill_${room})
  set_target_properties(tokenmill_${room} PROPERTIES EXPORT_NAME ${room})
  target_compile_features(tokenmill_${room} PUBLIC cxx_std_20)
endforeach()

# Unigram scores must be rounded as the reference rounds them.
target_compile_options(tokenmill_tokenizer PRIVATE -ffp-contract=off)
target_compile_definitions(tokenmill_tokenizer
  PRIVATE TOKENMILL_SENTENCEPIECE="${sentencepiece_VERSION}")

# Only the kernels are compiled for more than the baseline, and they are chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(tokenmill_tokenizer PRIVATE tokenizer/simd/avx2.cpp tokenizer/simd/avx512.cpp)
  # Files with options of their own stay out of unity builds.
  set_source_files_properties(tokenizer/simd/avx2.cpp
    PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mpopcnt")
  set_source_files_properties(tokenizer/simd/avx512.cpp
    PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mbmi;-mpopcnt")
endif()

include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h TOKENMILL_XXHASH_DISPATCH)
if(TOKENMILL_XXHASH_DISPATCH)
  target_compile_definitions(tokenmill_core PRIVATE TOKENMILL_XXHASH_DISPATCH)
endif()

if(TOKENMILL_LIBRARIES_ONLY)
  return()
endif()

# Where GNU libiconv is installed, as with conda, its header hides that of the C library.
find_library(ICONV_LIBRARY iconv NO_SYSTEM_ENVIRONMENT_PATH)
if(ICONV_LIBRARY)
  target_link_libraries(tokenmill_input PRIVATE ${ICONV_LIBRARY})
endif()

# Optimizing is most of the time that a build takes, so it is spent where the program's time goes.
if(TOKENMILL_SANITIZE)
  target_compile_options(tokenmill_tokenizer PRIVATE -O1)
elseif(CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(room checkpoint cli cluster report)
    target_compile_options(tokenmill_${room} PRIVATE -Og)
  endforeach()
  foreach(room dataset job sample)
    target_compile_options(tokenmill_${room} PRIVATE -O2)
  endforeach()
endif()
target_compile_definitions(tokenmill_cluster PRIVATE TOKENMILL_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_compile_definitions(tokenmill_cli PRIVATE TOKENMILL_VERSION="${PROJECT_VERSION}")

# Arrow is in a module of its own, which is loaded when a Parquet file is met.
set(parquet_module "")
if(TARGET Parquet::parquet_shared)
  add_library(tokenmill_parquet MODULE input/parquet/arrow_module.cpp)
  target_link_libraries(tokenmill_parquet PRIVATE Parquet::parquet_shared)
  set_target_properties(tokenmill_parquet PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(parquet_module libtokenmill_parquet.so)
endif()
target_compile_definitions(tokenmill_input PRIVATE TOKENMILL_PARQUET_MODULE="${parquet_module}")

# So is FFmpeg, for video files.
set(video_module "")
if(TARGET PkgConfig::ffmpeg)
  add_library(tokenmill_video MODULE sample/media/video_module.cpp)
  target_link_libraries(tokenmill_video PRIVATE PkgConfig::ffmpeg)
  set_target_properties(tokenmill_video PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(tokenmill_sample tokenmill_video)
  set(video_module libtokenmill_video.so)
endif()
target_compile_definitions(tokenmill_sample PRIVATE TOKENMILL_VIDEO_MODULE="${video_module}")

# The chat templates are built in, as raw strings.
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/templates/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
foreach(template ${templates})
  cmake_path(GET template STEM name)
  file(READ ${template} text)
  list(APPEND template_names ${name})
  string(APPEND built_in "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_templates.inc CONTENT "@built_in@" @ONLY)
target_include_directories(tokenmill_sample SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(tokenmill cli/main.cpp)
target_link_libraries(tokenmill PRIVATE tokenmill_cli)
if(TARGET tokenmill_parquet)
  add_dependencies(tokenmill tokenmill_parquet)
endif()

add_library(tokenmill_host_name MODULE cluster/host_name_preload.cpp)
set_target_properties(tokenmill_host_name PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(tokenmill tokenmill_host_name)

# The man page and the completions are written by a program that links the flags and their parser.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(tokenmill_write_manual
    manual/bash.cpp manual/fish.cpp manual/main.cpp manual/man_page.cpp manual/values.cpp
    manual/zsh.cpp)
  target_include_directories(tokenmill_write_manual PRIVATE cli)
  target_link_libraries(tokenmill_write_manual PRIVATE tokenmill_cli)
  target_compile_options(tokenmill_write_manual PRIVATE -O0)
  list(JOIN template_names " " template_names)
  target_compile_definitions(tokenmill_write_manual
    PRIVATE TOKENMILL_VERSION="${PROJECT_VERSION}" TOKENMILL_TEMPLATES="${template_names}")
  set(manual tokenmill.1 tokenmill.bash _tokenmill tokenmill.fish)
  list(TRANSFORM manual PREPEND ${PROJECT_BINARY_DIR}/manual/)
  add_custom_command(OUTPUT ${manual}
    COMMAND tokenmill_write_manual ${PROJECT_BINARY_DIR}/manual
    DEPENDS tokenmill_write_manual
    COMMENT "Writing the man page and the completions" VERBATIM)
  add_custom_target(tokenmill_manual DEPENDS ${manual})
  add_dependencies(tokenmill tokenmill_manual)
endif()

# The benchmark's peer.
add_executable(sentencepiece_loop EXCLUDE_FROM_ALL bench/sentencepiece_loop.cpp)
target_link_libraries(sentencepiece_loop
  PRIVATE tokenmill_core PkgConfig::sentencepiece simdjson::simdjson)

# The benchmark's ceiling: the program, with the linker putting another encoder in.
set(make_encoder _ZNK9tokenmill9Tokenizer12make_encoderERKNS_14EncoderOptionsE)
add_executable(ceiling EXCLUDE_FROM_ALL cli/main.cpp bench/ceiling.cpp)
target_link_libraries(ceiling PRIVATE tokenmill_cli)
target_compile_definitions(ceiling PRIVATE TOKENMILL_REPLACED="${make_encoder}")
target_link_options(ceiling PRIVATE LINKER:--wrap=${make_encoder})

set_target_properties(tokenmill sentencepiece_loop ceiling
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
