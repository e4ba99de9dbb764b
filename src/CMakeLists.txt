include(${PROJECT_SOURCE_DIR}/cmake/modules.cmake)
include_directories(.)

add_module(core LINKS PkgConfig::xxhash simdjson::simdjson ${CMAKE_DL_LIBS} EXCLUDE hash_avx2)
add_module(storage USES core LINKS Threads::Threads simdjson::simdjson EXCLUDE remote/curl_plugin)
add_module(options USES core)
add_module(input USES storage options LINKS BZip2::BZip2 PkgConfig::isal PkgConfig::unpackers simdjson::simdjson
  EXCLUDE archive/libarchive_plugin)
add_module(tokenizer USES storage options
  LINKS PkgConfig::oniguruma PkgConfig::sentencepiece simdjson::simdjson EXCLUDE simd/avx)
add_module(jinja USES core)
add_module(filter USES input tokenizer)
add_module(document USES filter jinja
  LINKS nlohmann_json::nlohmann_json simdjson::simdjson EXCLUDE media/video_plugin)
add_module(dataset USES storage LINKS HDF5::HDF5 PkgConfig::isal Threads::Threads)
add_module(checkpoint USES input dataset LINKS nlohmann_json::nlohmann_json)
add_module(cluster USES core LINKS MPI::MPI_CXX EXCLUDE host_name_preload)
add_module(report USES dataset tokenizer LINKS nlohmann_json::nlohmann_json)
add_module(pipeline USES document checkpoint cluster report LINKS nlohmann_json::nlohmann_json)
add_module(curate USES pipeline LINKS nlohmann_json::nlohmann_json)
add_module(export USES pipeline LINKS nlohmann_json::nlohmann_json)
add_module(commands USES curate export LINKS nlohmann_json::nlohmann_json)
add_module(cli USES commands
  LINKS Boost::program_options nlohmann_json::nlohmann_json EXCLUDE main manual/)

# Unigram scores must be rounded as the reference rounds them.
target_compile_options(tokenmill_tokenizer PRIVATE -ffp-contract=off)
target_compile_definitions(tokenmill_tokenizer
  PRIVATE TOKENMILL_SENTENCEPIECE="${sentencepiece_VERSION}")

# Only the kernels and the hash are compiled for more than the baseline, and they are chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(tokenmill_tokenizer PRIVATE tokenizer/simd/avx2.cpp tokenizer/simd/avx512.cpp
    tokenizer/simd/avx512_probe.cpp)
  target_sources(tokenmill_core PRIVATE core/hash_avx2.cpp)
  # Files with options of their own stay out of unity builds.
  set_source_files_properties(core/hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(tokenizer/simd/avx2.cpp
    PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mpopcnt")
  set_source_files_properties(tokenizer/simd/avx512.cpp
    PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mbmi;-mpopcnt")
  set_source_files_properties(tokenizer/simd/avx512_probe.cpp
    PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mavx512dq;-mavx512vbmi2;-mpopcnt")
endif()

target_compile_definitions(tokenmill_storage PRIVATE TOKENMILL_HTTP_PLUGIN="libtokenmill_http.so"
  TOKENMILL_AWS_PLUGIN="$<$<BOOL:${TOKENMILL_PARQUET}>:libtokenmill_aws.so>")

if(TOKENMILL_LIBRARIES_ONLY)
  return()
endif()

# Where GNU libiconv is installed, as with conda, its header hides that of the C library.
find_library(ICONV_LIBRARY iconv NO_SYSTEM_ENVIRONMENT_PATH)
if(ICONV_LIBRARY)
  target_link_libraries(tokenmill_input PRIVATE ${ICONV_LIBRARY})
endif()

target_compile_definitions(tokenmill_cluster PRIVATE TOKENMILL_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_compile_definitions(tokenmill_cli PRIVATE TOKENMILL_VERSION="${PROJECT_VERSION}")

add_executable(tokenmill cli/main.cpp)
target_link_libraries(tokenmill PRIVATE tokenmill_cli)
add_plugin(tokenmill_host_name cluster/host_name_preload.cpp)

# libcurl is loaded at the first URL, and libarchive at the first tar or zip file.
add_plugin(tokenmill_http storage/remote/curl_plugin.cpp)
target_link_libraries(tokenmill_http PRIVATE PkgConfig::http)
add_plugin(tokenmill_archive input/archive/libarchive_plugin.cpp)
target_link_libraries(tokenmill_archive PRIVATE PkgConfig::archive)

# Arrow is loaded when the first Parquet or Arrow file is met, and its AWS SDK when S3's keys are
# not in the environment.
if(TOKENMILL_PARQUET)
  file(GLOB arrow_sources CONFIGURE_DEPENDS arrow/*.cpp)
  add_plugin(tokenmill_parquet ${arrow_sources})
  target_link_libraries(tokenmill_parquet PRIVATE Parquet::parquet_shared)
  check_includes(tokenmill_parquet arrow input export)
  add_plugin(tokenmill_aws arrow/aws/credentials_plugin.cpp)
  target_link_libraries(tokenmill_aws PRIVATE Parquet::parquet_shared ${arrow_s3_library})
endif()
target_compile_definitions(tokenmill_input PRIVATE TOKENMILL_ARCHIVE_PLUGIN="libtokenmill_archive.so")
foreach(user tokenmill_input tokenmill_export)
  target_compile_definitions(${user} PRIVATE
    TOKENMILL_PARQUET_PLUGIN="$<$<BOOL:${TOKENMILL_PARQUET}>:libtokenmill_parquet.so>")
endforeach()

# The program runs the Python package for the export to LLaMA-Factory.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/python ${PROJECT_BINARY_DIR}/python SYMBOLIC)

# FFmpeg is loaded when the first video file is met.
if(TOKENMILL_VIDEO)
  add_plugin(tokenmill_video document/media/video_plugin.cpp)
  target_link_libraries(tokenmill_video PRIVATE PkgConfig::ffmpeg)
endif()
target_compile_definitions(tokenmill_document PRIVATE
  TOKENMILL_VIDEO_PLUGIN="$<$<BOOL:${TOKENMILL_VIDEO}>:libtokenmill_video.so>")

# The chat templates are built in, as raw strings.
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/templates/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
foreach(template ${templates})
  cmake_path(GET template STEM name)
  file(READ ${template} text)
  string(APPEND built_in "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_templates.inc CONTENT "@built_in@" @ONLY)
target_include_directories(tokenmill_document SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The man page and the completions are written by a program that links the table of options.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  file(GLOB manual_sources CONFIGURE_DEPENDS cli/manual/*.cpp)
  add_executable(tokenmill_write_manual ${manual_sources})
  target_link_libraries(tokenmill_write_manual PRIVATE tokenmill_cli)
  target_compile_definitions(tokenmill_write_manual PRIVATE TOKENMILL_VERSION="${PROJECT_VERSION}")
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

# MinHash alone, to race the sketch libraries on shingles that are hashed already.
add_executable(minhash_loop EXCLUDE_FROM_ALL bench/minhash_loop.cpp)
target_link_libraries(minhash_loop PRIVATE tokenmill_curate)

# The benchmark's ceiling: the program, with the linker putting another encoder in.
set(make_encoder _ZNK9tokenmill9Tokenizer12make_encoderERKNS_14EncoderOptionsE)
add_executable(ceiling EXCLUDE_FROM_ALL cli/main.cpp bench/ceiling.cpp)
target_link_libraries(ceiling PRIVATE tokenmill_cli)
target_compile_definitions(ceiling PRIVATE TOKENMILL_REPLACED="${make_encoder}")
target_link_options(ceiling PRIVATE LINKER:--wrap=${make_encoder})

set_target_properties(tokenmill sentencepiece_loop minhash_loop ceiling
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
