# cmake -DFILES=a.js,b.css -DOUTPUT=x.cpp -P embed_page.cmake
# Writes the definitions that assets.h declares.
string(REPLACE "," ";" FILES "${FILES}")
foreach(file IN LISTS FILES)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND entries "        {\"${name}\", R\"PAGE(${text})PAGE\"},\n")
endforeach()
string(SHA1 edition "${entries}")
file(WRITE ${OUTPUT} "#include \"views/page/assets.h\"

namespace spectrad::web {

std::span<const Asset> page_assets() {
    static constexpr Asset assets[]{
${entries}    };
    return assets;
}

std::string_view page_edition() { return \"${edition}\"; }

}
")
