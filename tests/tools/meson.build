test(
  'tools',
  executable(
    'tools_test',
    files('calibrate_test.cpp', 'live_test.cpp', 'process.cpp', 'run_test.cpp'),
    cpp_args: '-DPGCONTEND_TOOLS_DIR="@0@"'.format(meson.project_build_root() / 'tools'),
    dependencies: [testing, boost, json],
    override_options: test_options,
  ),
  depends: [pgcontend, pgcontend_stat],
  timeout: 180,
)
