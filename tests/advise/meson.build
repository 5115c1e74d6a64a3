advise_test = executable(
  'advise_test',
  files('advise_test.cpp'),
  include_directories: include_directories('../../src/study/advise'),
  dependencies: [testing, study],
  override_options: test_options,
)
test('advise', advise_test, args: ['~[published]'], timeout: 300)

# Sanitizers would change no prediction, and take many times as long.
if get_option('b_sanitize') == 'none'
  test('advise on the published cases', advise_test, args: ['[published]'], timeout: 400)
  test('advise against PostgreSQL', files('real-server.sh'), args: [pgcontend], timeout: 400)
  test(
    'advised statements on PostgreSQL',
    find_program('../support/with-postgres.sh'),
    args: ['env', 'PGCONTEND=' + pgcontend.full_path(), 'bats', files('statements.bats')],
    depends: pgcontend,
    timeout: 400,
  )
endif
