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
