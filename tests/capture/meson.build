bats = find_program('bats')
capture_env = {'PGCONTEND': pgcontend.full_path()}

test('capture imports', bats, args: files('import.bats'), env: capture_env, depends: pgcontend)

if libpq.found()
  capture_tests = files('coverage.bats', 'guards.bats', 'indexes.bats', 'pgbench.bats', 'rows.bats', 'server.bats', 'statements.bats')
  foreach release : ['15', '16', '17', '18']
        # The older ones run only the tests of what differs between releases.
    only = release == '18' ? [] : ['--filter-tags', 'every_release']
    if release == '17'
      only += ['--filter-tags', 'fast_path']
    endif
test(
      'capture from PostgreSQL ' + release,
      find_program('on-release.sh'),
      args: [release, bats.full_path(), only, capture_tests],
      env: capture_env,
      depends: pgcontend,
      # One release is enough for the sanitizers, which skip that suite.
      suite: release == '16' ? [] : ['scripts'],
      timeout: 600,
    )
  endforeach
else
  test('capture from PostgreSQL', find_program('sh'), args: ['-c', 'echo built without libpq; exit 77'])
endif
