# A module is a folder of src/ and a static library of all the sources in it.
#
#   add_module(NAME [USES module...] [LINKS library...] [EXCLUDE source...])
#
# It may include its own headers, those of the modules in USES, and those that they use in turn.
# The build checks that first (check_includes.cmake).

# The modules behind the C++ API, which other projects link.
set(api_modules core storage options dataset tokenizer)

function(add_module name)
  if(TOKENMILL_LIBRARIES_ONLY AND NOT name IN_LIST api_modules)
    return()
  endif()
  cmake_parse_arguments(MODULE "" "" "USES;LINKS;EXCLUDE" ${ARGN})
  set(target tokenmill_${name})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(excluded ${MODULE_EXCLUDE})
    list(FILTER sources EXCLUDE REGEX "/src/${name}/${excluded}")
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  list(TRANSFORM MODULE_USES PREPEND tokenmill_ OUTPUT_VARIABLE used_targets)
  # The installed headers do not include fmt's.
  target_link_libraries(${target}
    PUBLIC ${used_targets} $<BUILD_INTERFACE:fmt::fmt> PRIVATE fmt::fmt ${MODULE_LINKS})
  check_includes(${target} ${name} ${MODULE_USES})

  if(name IN_LIST api_modules)
    add_library(tokenmill::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    target_compile_features(${target} PUBLIC cxx_std_20)
  endif()
endfunction()

# check_includes(TARGET NAME module...): TARGET builds only if src/NAME keeps to those modules.
function(check_includes target name)
  set(allowed ${name})
  foreach(used ${ARGN})
    get_target_property(inherited tokenmill_${used} TOKENMILL_MAY_INCLUDE)
    list(APPEND allowed ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_target_properties(${target} PROPERTIES TOKENMILL_MAY_INCLUDE "${allowed}")

  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(script ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.?pp)
  list(JOIN allowed "," allowed)
  add_custom_command(OUTPUT ${name}.includes
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DALLOWED=${allowed} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.includes
    DEPENDS ${files} ${script}
    COMMENT "Checking the includes of ${name}" VERBATIM)
  target_sources(${target} PRIVATE ${name}.includes)
endfunction()

# A plugin is a shared library that the program loads only when it needs it.
function(add_plugin target)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(tokenmill ${target})
endfunction()
