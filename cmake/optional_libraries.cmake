# Arrow and FFmpeg may be left out, but only on request: a build never loses a format in silence.

if(TOKENMILL_VIDEO)
  pkg_check_modules(ffmpeg IMPORTED_TARGET libavformat libavcodec libavutil)
  if(NOT ffmpeg_FOUND)
    message(FATAL_ERROR "FFmpeg is not found. Install libavformat-dev, or build without video "
                        "files: -DTOKENMILL_VIDEO=OFF")
  endif()
endif()

if(TOKENMILL_PARQUET)
  if(NOT TOKENMILL_PYARROW)
    find_package(Parquet CONFIG QUIET)
    find_package(ArrowS3 CONFIG QUIET)  # Before Arrow 27, S3 was a part of libarrow.
    set(arrow_s3_library $<TARGET_NAME_IF_EXISTS:ArrowS3::arrow_s3_shared>)
  else()
    file(GLOB arrow_libraries
      ${TOKENMILL_PYARROW}/libparquet.so.* ${TOKENMILL_PYARROW}/libarrow.so.*)
    file(GLOB arrow_s3_library ${TOKENMILL_PYARROW}/libarrow_s3.so.*)
    if(arrow_libraries)
      add_library(Parquet::parquet_shared INTERFACE IMPORTED)
      target_include_directories(Parquet::parquet_shared INTERFACE ${TOKENMILL_PYARROW}/include)
      target_link_libraries(Parquet::parquet_shared INTERFACE ${arrow_libraries})
    endif()
  endif()
  if(NOT TARGET Parquet::parquet_shared)
    message(FATAL_ERROR "Arrow's Parquet library is not found. Install it, give the folder of a "
                        "pyarrow package as -DTOKENMILL_PYARROW=DIR, or build without Parquet "
                        "files: -DTOKENMILL_PARQUET=OFF")
  endif()
endif()
