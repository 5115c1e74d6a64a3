test(
  'explorer',
  executable(
    'explorer_test',
    files('explorer_test.cpp'),
    include_directories: include_directories('../../src/engine/explorer'),
    dependencies: [testing, explorer],
    override_options: test_options,
  ),
  timeout: 300,
)

test('planted', find_program('../../scripts/plant-bugs.sh'), args: ['--dry-run'])
