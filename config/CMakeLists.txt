# What `cmake --install` installs, and the Debian package of it.
include(GNUInstallDirs)

# The program's files lie beside it, and a link puts it on the path. So the installation works under any prefix.
set(home lib/cadnode)
install(TARGETS cadnode RUNTIME DESTINATION ${home})
if(TARGET cadnode-cuda)
    install(TARGETS cadnode-cuda LIBRARY DESTINATION ${home})
endif()
install(DIRECTORY models DESTINATION ${home})
install(DIRECTORY ../scp/web/page/ DESTINATION ${home}/console)
install(DIRECTORY ../analysis/lung/train/network/ DESTINATION ${home}/network-trainer PATTERN __pycache__ EXCLUDE)
file(CREATE_LINK ../${home}/cadnode ${CMAKE_CURRENT_BINARY_DIR}/cadnode SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cadnode DESTINATION bin)

# A worker's unit is the node's, with another command and without a spool.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package/cadnode.service)
file(READ package/cadnode.service unit)
string(REPLACE "cadnode DICOM node" "cadnode worker, which takes jobs from NATS" unit "${unit}")
string(REPLACE "serve --config /etc/cadnode/cadnode.conf" "worker --config /etc/cadnode/worker.conf" unit "${unit}")
string(REGEX REPLACE "(ExecReload|StateDirectory)[^\n]*\n" "" unit "${unit}")
string(REPLACE "ProtectHome=yes" "ProtectHome=yes\nInaccessiblePaths=-/var/lib/cadnode" unit "${unit}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/cadnode-worker.service "${unit}")
install(FILES package/cadnode.service ${CMAKE_CURRENT_BINARY_DIR}/cadnode-worker.service DESTINATION lib/systemd/system)
install(FILES package/cadnode.sysusers DESTINATION lib/sysusers.d RENAME cadnode.conf)
install(FILES package/completion.bash DESTINATION share/bash-completion/completions RENAME cadnode)
install(FILES package/cadnode.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# An installation never overwrites a site's configuration. Only the package has one, which dpkg looks after.
install(FILES cadnode.conf alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
install(FILES cadnode.conf DESTINATION /etc/cadnode COMPONENT site EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} cadnode ALL / ${PROJECT_BINARY_DIR} cadnode site /)
set(CPACK_PACKAGE_CONTACT "The cadnode maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "DICOM node that finds and measures lung nodules")
set(CPACK_PACKAGE_DESCRIPTION "Scanners forward series to it, and it sends reports and pictures to the PACS.
It is not a certified medical device.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, procps, tzdata, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, sqlite3") # For HTTPS, and for backing up.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/package/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
