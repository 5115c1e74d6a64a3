test(
  'faults',
  executable(
    'faults_test',
    files('../tools/process.cpp', 'faults_test.cpp'),
    cpp_args: '-DPGCONTEND_TOOLS_DIR="@0@"'.format(meson.project_build_root() / 'tools'),
    dependencies: [testing],
    override_options: test_options,
  ),
  depends: [pgcontend, pgcontend_stat],
  timeout: 300,
)
