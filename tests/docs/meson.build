check_docs = find_program('check.py')
programs = [pgcontend, pgcontend_stat]
programs_folder = import('fs').parent(pgcontend.full_path())

foreach name, checks : {
  'docs names and links': ['links', 'names', 'coverage'],
  'docs conf': ['conf'],
}
  test(
    name,
    check_docs,
    args: ['--programs', programs_folder] + checks,
    depends: programs,
    suite: 'scripts',
    timeout: 300,
  )
endforeach

# Alone, because `pgcontend-stat` with no name would find other tests' runs.
test(
  'docs examples',
  check_docs,
  args: ['--programs', programs_folder, 'examples'],
  depends: programs,
  suite: 'scripts',
  is_parallel: false,
  timeout: 900,
)

test(
  'docs examples with the source',
  check_docs,
  args: ['--programs', programs_folder, 'source'],
  env: {'CXX': ' '.join(cpp.cmd_array())},
  depends: programs,
  suite: 'scripts',
  timeout: 600,
)

if libpq.found()
  test(
    'docs examples with PostgreSQL',
    find_program('../support/with-postgres.sh'),
    args: [files('check.py'), '--programs', programs_folder, 'server'],
    depends: programs,
    suite: 'scripts',
    timeout: 300,
  )
endif

test(
  'docs checker',
  find_program('bats'),
  args: files('check.bats'),
  env: {'PROGRAMS': programs_folder},
  depends: programs,
  suite: 'scripts',
  timeout: 300,
)
