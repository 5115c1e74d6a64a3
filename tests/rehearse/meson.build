rehearse_test = executable(
  'rehearse_test',
  files('rehearse_test.cpp'),
  dependencies: [testing, study],
  override_options: test_options,
)

test('rehearse', rehearse_test)
test(
  'rehearse against PostgreSQL',
  files('../support/with-postgres.sh'),
  args: [rehearse_test, '[postgres]'],
  is_parallel: false,
  timeout: 180,
)

if libpq.found()
  on_release = find_program('../capture/on-release.sh')
  with_program = {'env': {'PGCONTEND': pgcontend.full_path()}, 'depends': pgcontend, 'suite': 'scripts', 'timeout': 600}
  foreach release : ['15', '16', '17', '18']
    test('rehearse DDL on ' + release, on_release, args: [release, files('ddl/compare.py')], kwargs: with_program)
  endforeach
  test('rehearse SQL', on_release, args: ['18', find_program('bats').full_path(), files('sql.bats')], kwargs: with_program)
endif
