bats = find_program('bats')
capture_env = {'PGCONTEND': pgcontend.full_path()}

test('capture imports', bats, args: files('import.bats'), env: capture_env, depends: pgcontend)

if libpq.found()
  capture_tests = files('coverage.bats', 'guards.bats', 'indexes.bats', 'pgbench.bats', 'rows.bats', 'server.bats', 'statements.bats')
  foreach release : ['15', '16', '17', '18']
    # The older two run only the tests of what differs between releases.
    only = release.version_compare('< 17') ? ['--filter-tags', 'every_release'] : []
    test(
      'capture from PostgreSQL ' + release,
      find_program('on-release.sh'),
      args: [release, bats.full_path(), only, capture_tests],
      env: capture_env,
      depends: pgcontend,
      timeout: 600,
    )
  endforeach
else
  test('capture from PostgreSQL', find_program('sh'), args: ['-c', 'echo built without libpq; exit 77'])
endif
