# scripts/setup installs all of these. Debian's CMake packages name the shared libraries, so the archives are found
# by their file names, and taken where there are any.
find_package(CUDAToolkit 12.8 REQUIRED)
find_package(Threads REQUIRED)

find_library(YAML_CPP_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(SQLITECPP_LIBRARY NAMES libSQLiteCpp.a SQLiteCpp REQUIRED)
find_library(SQLITE_LIBRARY NAMES libsqlite3.a sqlite3 REQUIRED)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8/core.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(CUPTI_INCLUDE_DIR cupti_activity.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)

foreach(header CLI/CLI.hpp cereal/cereal.hpp fmt/format.h nlohmann/json.hpp)
  string(MAKE_C_IDENTIFIER ${header} variable)
  find_file(HEADER_${variable} ${header} REQUIRED)
endforeach()
