# Makes a text file available as a string literal: #include "<its path>.inc".
function(embed path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${path}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
