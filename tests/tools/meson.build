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

test(
  'optional libraries',
  find_program('bats'),
  args: files('optional.bats'),
  env: {'PGCONTEND': pgcontend.full_path(), 'HAS_LIBPQ': libpq.found().to_string()},
  depends: pgcontend,
  suite: 'scripts',
  timeout: 120,
)

test(
  'long work',
  find_program('bats'),
  args: files('long_work.bats'),
  env: {'PGCONTEND': pgcontend.full_path()},
  depends: pgcontend,
  suite: 'scripts',
  timeout: 240,
)

test(
  'terminal escapes',
  find_program('bats'),
  args: files('escapes.bats'),
  env: {'PGCONTEND': pgcontend.full_path()},
  depends: [pgcontend, pgcontend_stat],
  timeout: 120,
)

test(
  'pipes',
  find_program('bats'),
  args: files('pipes.bats'),
  env: {'PGCONTEND': pgcontend.full_path()},
  depends: pgcontend,
  timeout: 120,
)
