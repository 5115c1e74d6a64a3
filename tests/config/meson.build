test(
  'config',
  executable(
    'config_test',
    files('csv_test.cpp', 'server_conf_test.cpp', 'settings_test.cpp', 'text_test.cpp'),
    dependencies: [testing, config],
    override_options: test_options,
  ),
)

test(
  'settings against PostgreSQL',
  files('../support/with-postgres.sh'),
  args: [
    ['-c', 'max_connections=20'],
    ['env', 'PGCONTEND=' + pgcontend.full_path()],
    [find_program('bats').full_path(), files('server.bats')],
  ],
  depends: pgcontend,
  timeout: 180,
)
