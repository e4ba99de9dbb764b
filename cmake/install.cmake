# What cmake --install puts where, in two components: program and libraries.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tokenmill)
install(TARGETS tokenmill_core tokenmill_storage tokenmill_options tokenmill_dataset
  tokenmill_tokenizer EXPORT tokenmill-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tokenmill-targets NAMESPACE tokenmill:: DESTINATION ${config_folder})
install(DIRECTORY include/tokenmill DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
configure_package_config_file(cmake/tokenmill-config.cmake.in package/tokenmill-config.cmake
  INSTALL_DESTINATION ${config_folder} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/tokenmill-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/tokenmill-config.cmake
  ${PROJECT_BINARY_DIR}/package/tokenmill-config-version.cmake DESTINATION ${config_folder})
set(library_docs ${CMAKE_INSTALL_DATAROOTDIR}/doc/libtokenmill-dev)
install(FILES LICENSE DESTINATION ${library_docs})
install(DIRECTORY examples/cpp/ DESTINATION ${library_docs}/examples)

if(TOKENMILL_LIBRARIES_ONLY)
  return()
endif()

# The program looks for its plugins in ../lib/tokenmill, so these two folders are fixed, and the
# prefix can be moved.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
foreach(target tokenmill tokenmill_host_name tokenmill_parquet tokenmill_video tokenmill_http
    tokenmill_archive tokenmill_aws)
  if(TARGET ${target})
    install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION lib/tokenmill)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()

set(docs ${CMAKE_INSTALL_DATAROOTDIR}/doc/tokenmill)
if(TOKENMILL_PARQUET AND TOKENMILL_PYARROW)  # A wheel's Arrow goes along, with its notices.
  set_target_properties(tokenmill_parquet tokenmill_aws
    PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH OFF)
  install(FILES ${arrow_libraries} ${arrow_s3_library} DESTINATION lib/tokenmill)
  file(GLOB_RECURSE arrow_notices
    ${TOKENMILL_PYARROW}-*.dist-info/LICENSE.txt ${TOKENMILL_PYARROW}-*.dist-info/NOTICE.txt)
  install(FILES ${arrow_notices} DESTINATION ${docs}/arrow)
endif()

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(DIRECTORY configs DESTINATION ${share}/tokenmill)
install(PROGRAMS scripts/convert.sbatch DESTINATION ${share}/tokenmill)
# For the export to LLaMA-Factory.
install(DIRECTORY src/python DESTINATION ${share}/tokenmill PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION ${docs})
# The link is for the docs, which refer to ../configs.
file(CREATE_LINK ../../tokenmill/configs ${PROJECT_BINARY_DIR}/package/configs SYMBOLIC)
install(FILES LICENSE README.md ${PROJECT_BINARY_DIR}/package/configs DESTINATION ${docs})

if(TARGET tokenmill_manual)
  set(manual ${PROJECT_BINARY_DIR}/manual)
  install(FILES ${manual}/tokenmill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manual}/tokenmill.bash
    DESTINATION ${share}/bash-completion/completions RENAME tokenmill)
  install(FILES ${manual}/_tokenmill DESTINATION ${share}/zsh/site-functions)
  install(FILES ${manual}/tokenmill.fish DESTINATION ${share}/fish/vendor_completions.d)
endif()
