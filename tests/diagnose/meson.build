diagnose_test = executable(
  'diagnose_test',
  files('diagnose_test.cpp'),
  dependencies: [testing, study],
  override_options: test_options,
)
test('diagnose', diagnose_test, timeout: 300)

if libpq.found()
  foreach release : ['15', '16', '17', '18']
    # The older three run only the tests of what differs between releases.
    only = release != '18' ? ['--filter-tags', 'every_release'] : []
    test(
      'diagnose PostgreSQL ' + release,
      find_program('../capture/on-release.sh'),
      args: [release, bats.full_path(), only, files('causes.bats', 'watching.bats')],
      env: {'PGCONTEND': pgcontend.full_path()},
      depends: pgcontend,
      suite: 'scripts',
      timeout: 600,
    )
  endforeach
endif
