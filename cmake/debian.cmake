# A Debian package for each component: tokenmill and libtokenmill-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "tokenmill maintainers" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME tokenmill)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS openmpi-bin)  # mpirun, for --ranks.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
  "One program that turns text or conversations into token ids, with a global
index and a length histogram, on a laptop or under MPI.")

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libtokenmill-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
# libprotobuf-dev is for the pkg-config file of sentencepiece 0.2.
string(JOIN ", " CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS libfmt-dev libhdf5-dev libonig-dev
  libisal-dev libprotobuf-dev libsentencepiece-dev libsimdjson-dev libxxhash-dev pkg-config)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION
  "The C++ dataset reader and tokenizer: static libraries, headers and a
CMake package.")

include(CPack)
