# cmake -DFOLDER=src/input -DALLOWED=input,storage,core -P check_includes.cmake
#
# Fails if a file in FOLDER includes a header of a module that is not in ALLOWED, or a library
# that another module is there to hide.
cmake_minimum_required(VERSION 3.22)

# The start of a header's name, and the modules that may include it.
set(owners
  "xxh=core"
  "isa-l/=input|dataset" "zstd=input" "lzma=input" "bzlib=input"
  "archive.h=input" "archive_entry.h=input" "curl/=storage" "expat.h=storage"
  "arrow/=arrow" "parquet/=arrow"
  "sentencepiece=tokenizer" "onig=tokenizer"
  "libav=document"
  "hdf5=dataset" "H5=dataset"
  "mpi.h=cluster"
  "boost/program_options=cli")

cmake_path(GET FOLDER FILENAME module)
cmake_path(GET FOLDER PARENT_PATH root)
string(REPLACE "," ";" allowed ${ALLOWED})
file(GLOB_RECURSE files ${FOLDER}/*.?pp)
foreach(file ${files})
  file(STRINGS ${file} lines REGEX "^[ \t]*#[ \t]*include")
  foreach(line ${lines})
    string(REGEX REPLACE "^[^<\"]*[<\"](tokenmill/)?([^>\"]*).*" "\\2" header "${line}")
    string(REGEX MATCH "^[^/]*" first ${header})
    if(header MATCHES "\\.\\./")
      message(SEND_ERROR "${file} includes ${header}; name a header by its path from src/")
    elseif(header MATCHES "\\.(hpp|cpp|inc)$" AND IS_DIRECTORY ${root}/${first})
      if(NOT first IN_LIST allowed)
        message(SEND_ERROR "${file} includes ${header}, but ${module} may not use ${first}")
      endif()
    else()
      foreach(rule ${owners})
        string(REGEX MATCH "^(.*)=(.*)$" rule ${rule})
        set(owner ${CMAKE_MATCH_2})
        string(FIND ${header} ${CMAKE_MATCH_1} at)
        if(at EQUAL 0 AND NOT module MATCHES "^(${owner})$")
          message(SEND_ERROR "${file} includes ${header}, which only ${owner} may include")
        endif()
      endforeach()
    endif()
  endforeach()
endforeach()
