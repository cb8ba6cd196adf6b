# cmake -DFILES=a.cl,b.cl -DOUTPUT=x.h -P embed_kernels.cmake
# Writes a header in which each file's text is a string_view named after the file.
string(REPLACE "," ";" FILES "${FILES}")
set(header "#pragma once\n\n#include <string_view>\n\nnamespace spectrad::gpu::kernels {\n")
foreach(file IN LISTS FILES)
    get_filename_component(name ${file} NAME_WE)
    file(READ ${file} text)
    string(APPEND header "\ninline constexpr std::string_view ${name} = R\"CL(${text})CL\";\n")
endforeach()
file(WRITE ${OUTPUT} "${header}\n}\n")
