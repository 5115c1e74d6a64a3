test(
  'sql',
  executable('sql_test', files('migration_test.cpp', 'reading_test.cpp'), dependencies: [testing, sql], override_options: test_options),
)
if libpq.found()
  locks_test = executable(
    'locks_test',
    files('locks_test.cpp'),
    dependencies: [testing, sql_locks, libpq, threads],
    override_options: test_options,
  )
  foreach release : ['15', '16', '17', '18']
    test(
      'lock rules against PostgreSQL ' + release,
      find_program('../capture/on-release.sh'),
      args: [release, locks_test],
      env: {'PGCONTEND': pgcontend.full_path()},
      timeout: 300,
    )
  endforeach
endif
