# The binary finds the rest from where it lies, so these places are fixed.
set(shared share/runner)
install(TARGETS runner DESTINATION $<IF:$<BOOL:${SKBUILD}>,${SKBUILD_SCRIPTS_DIR},bin>)
if(SKBUILD)
  set(shared ${SKBUILD_DATA_DIR}/${shared})
else()
  install(DIRECTORY scripts/runner_reports DESTINATION ${shared}/python PATTERN __pycache__ EXCLUDE)
endif()
install(DIRECTORY experiments examples/ab examples/nightly scripts/sql DESTINATION ${shared} PATTERN *.db* EXCLUDE)
install(FILES schema/experiment.schema.json LICENSE DESTINATION ${shared})

# The build folder has the same layout.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/runner)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/share/runner/python SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.venv ${PROJECT_BINARY_DIR}/share/runner/venv SYMBOLIC)
