test(
  'tools',
  executable(
    'tools_test',
    files('live_test.cpp', 'process.cpp', 'run_test.cpp'),
    cpp_args: '-DPGCONTEND_TOOLS_DIR="@0@"'.format(meson.project_build_root() / 'tools'),
    dependencies: [testing, boost, json],
    override_options: test_options,
  ),
  depends: [pgcontend, pgcontend_stat],
  timeout: 180,
)
