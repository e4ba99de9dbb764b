# What goes into a wheel beside the Python package: the program, its plugins, and its command.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
install(TARGETS tokenmill RUNTIME DESTINATION tokenmill/bin)
set_target_properties(tokenmill PROPERTIES INSTALL_RPATH "$ORIGIN/${wheel_prefix}/lib")
foreach(plugin host_name parquet video http archive aws)
  if(TARGET tokenmill_${plugin})
    install(TARGETS tokenmill_${plugin} LIBRARY DESTINATION tokenmill/lib/tokenmill)
    set_target_properties(tokenmill_${plugin} PROPERTIES INSTALL_RPATH "$ORIGIN/../../../pyarrow")
  endif()
endforeach()

install(PROGRAMS src/python/command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME tokenmill)
install(DIRECTORY configs DESTINATION ${SKBUILD_DATA_DIR}/share/tokenmill)
install(PROGRAMS scripts/convert.sbatch DESTINATION ${SKBUILD_DATA_DIR}/share/tokenmill)
install(FILES ${PROJECT_BINARY_DIR}/manual/tokenmill.1
  DESTINATION ${SKBUILD_DATA_DIR}/share/man/man1)
