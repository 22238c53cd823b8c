include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Before 1.0, each minor version may change the binary interface.
set(UNDULA_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

function(undula_shared_library name)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES SOVERSION ${UNDULA_SOVERSION}
                        INSTALL_RPATH $ORIGIN LINK_DEPENDS ${exports})
  install(TARGETS ${name} EXPORT undula INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/undula.pc.in ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/undula)
install(DIRECTORY include/undula TYPE INCLUDE)
install(EXPORT undula NAMESPACE undula:: FILE undula-config.cmake DESTINATION ${package})
write_basic_package_version_file(undula-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/undula-config-version.cmake DESTINATION ${package})
