# CPack runs this on the staged files, to put them where and how Debian has them.
set(share ${CPACK_PACKAGING_INSTALL_PREFIX}/share)
set(program ${CPACK_TEMPORARY_DIRECTORY}/program${share})

if(EXISTS ${program}/man)
  execute_process(COMMAND gzip -9 --no-name ${program}/man/man1/tokenmill.1
    COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${program}/zsh/site-functions ${program}/zsh/vendor-completions)
endif()

# Images that leave out /usr/share/doc keep the files of this name.
file(GLOB doc_folders ${CPACK_TEMPORARY_DIRECTORY}/*${share}/doc/*)
foreach(folder ${doc_folders})
  file(COPY_FILE ${folder}/LICENSE ${folder}/copyright)
  if(EXISTS ${folder}/arrow/NOTICE.txt)
    file(READ ${folder}/arrow/NOTICE.txt notice)
    file(APPEND ${folder}/copyright
      "\nlibarrow* and libparquet in /usr/lib/tokenmill are Apache Arrow's, under the same licence.\n"
      "arrow/LICENSE.txt has the terms of what they include.\n\n${notice}")
  endif()
endforeach()
