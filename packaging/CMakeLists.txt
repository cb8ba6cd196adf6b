# What is installed beside the program. Paths under lib/ are systemd's, whatever the libdir.
install(FILES ${PROJECT_SOURCE_DIR}/systemd/spectrad.sysusers
        DESTINATION lib/sysusers.d RENAME spectrad.conf)
install(FILES ${PROJECT_SOURCE_DIR}/systemd/60-spectrad.rules DESTINATION lib/udev/rules.d)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config ${PROJECT_SOURCE_DIR}/docs
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The README is the manual's index.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
# No prefix has a folder that every Python searches. The .deb moves the package to Debian's.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/clients/python/spectrad
        DESTINATION ${CMAKE_INSTALL_DATADIR}/spectrad/python PATTERN __pycache__ EXCLUDE)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
configure_file(install.cmake.in install.cmake @ONLY)
install(CODE "set(program \"$<TARGET_FILE:spectrad>\")")
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install.cmake)
