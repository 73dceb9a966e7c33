cmake_minimum_required(VERSION 3.16)
project(@LIBRARY@ LANGUAGES @LANGUAGE@)

add_library(@LIBRARY@ MODULE @SOURCE@)
target_include_directories(@LIBRARY@ PRIVATE mirplug)
set_target_properties(@LIBRARY@ PROPERTIES C_STANDARD 11 CXX_STANDARD 17 @LANGUAGE@_VISIBILITY_PRESET hidden)

enable_testing()
find_program(MIRPLUG mirplug)
add_test(NAME files COMMAND ${MIRPLUG} test -l $<TARGET_FILE:@LIBRARY@> ${PROJECT_SOURCE_DIR}/tests)
