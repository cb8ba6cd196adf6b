# Debian's cross compiler for `triple`, over the sysroot that toolchains/mksysroot makes for `arch`.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${arch})
set(CMAKE_C_COMPILER ${triple}-gcc)
set(CMAKE_CXX_COMPILER ${triple}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triple})

get_filename_component(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/../build/sysroot-${arch} REALPATH)
if(NOT EXISTS ${CMAKE_SYSROOT}/usr/include)
    message(FATAL_ERROR "There is no sysroot in ${CMAKE_SYSROOT}: run scripts/build ${arch}")
endif()

# Debian's cross compiler searches its own libc before --sysroot unless it is told otherwise.
set(libraries ${CMAKE_SYSROOT}/usr/lib/${triple})
set(link_flags "-B${libraries} -L${libraries}")
string(APPEND link_flags " -Wl,-rpath-link,${libraries}:${CMAKE_SYSROOT}/lib/${triple}")
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "${link_flags}")
endforeach()
foreach(language C CXX ASM)
    set(CMAKE_${language}_FLAGS_INIT "${cpu_flags}")
endforeach()

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

set(CMAKE_CROSSCOMPILING_EMULATOR ${emulator} -L ${CMAKE_SYSROOT})
