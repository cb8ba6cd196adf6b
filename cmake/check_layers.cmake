# cmake -DFILES=a.cpp;b.h -DOWN=folder -DUSES=folder;folder -P check_layers.cmake
# Fails if a file includes a header from a folder of src/ that is neither its own nor one it uses.
cmake_policy(VERSION 3.22)
foreach(file IN LISTS FILES)
    file(STRINGS ${file} includes REGEX "^#include \"[a-z_]+/")
    foreach(line IN LISTS includes)
        string(REGEX REPLACE "^#include \"(engine/[a-z]+|[a-z_]+)/.*" "\\1" layer "${line}")
        if(NOT layer STREQUAL OWN AND NOT layer IN_LIST USES)
            message(SEND_ERROR "${file}: src/${OWN} may not use src/${layer}")
        endif()
    endforeach()
endforeach()
