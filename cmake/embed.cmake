function(literal_of path variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(${variable} "R\"embedded(${text})embedded\"" PARENT_SCOPE)
endfunction()

# Makes a text file available as a string literal: #include "<its path>.inc".
function(embed path)
  literal_of(${PROJECT_SOURCE_DIR}/${path} literal)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${path}.inc CONTENT "@literal@\n" @ONLY)
endfunction()

# The files that `runner init` writes, as pairs of a name and a text: #include "examples.inc".
function(embed_examples starter folder)
  literal_of(${starter} literal)
  set(pairs "{\"starter.yaml\", ${literal}},\n")
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.yaml ${folder}/*.cu ${folder}/*.cpp)
  foreach(name ${names})
    literal_of(${folder}/${name} literal)
    string(APPEND pairs "{\"${name}\", ${literal}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/examples.inc CONTENT "@pairs@" @ONLY)
endfunction()

# Compiles each file of a folder as a rule, and lists their names for the table of rules: #include "rule_names.inc".
function(add_rules library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${library} PRIVATE ${sources})
  list(TRANSFORM sources REPLACE ".*/(.*)\\.cpp" "RUNNER_RULE(\\1)\n")
  list(JOIN sources "" names)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/rule_names.inc CONTENT "@names@" @ONLY)
endfunction()
