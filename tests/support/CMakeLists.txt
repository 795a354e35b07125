cg_layer(cg_test_support cg_analyzer PkgConfig::CMOCKA)
target_compile_definitions(cg_test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
# cmocka passes every test a state that ours do not use.
target_compile_options(cg_test_support INTERFACE -Wno-unused-parameter)
