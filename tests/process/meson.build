test(
  'process',
  executable(
    'process_test',
    files('../tools/process.cpp', 'process_test.cpp'),
    cpp_args: '-DPGCONTEND_TOOLS_DIR="@0@"'.format(meson.project_build_root() / 'tools'),
    dependencies: [testing, simulated_kernel, json],
    override_options: test_options,
  ),
  depends: pgcontend,
  timeout: 300,
)
