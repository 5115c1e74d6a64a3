test(
  'spec',
  executable(
    'spec_test',
    files('spec_test.cpp'),
    dependencies: [testing, study, simulated_kernel],
    override_options: test_options,
  ),
)

spec_batch = executable(
  'spec_batch',
  files('generator.cpp', 'repertoire.cpp', 'spec_batch.cpp'),
  include_directories: include_directories('..'),
  dependencies: [study, simulated_kernel, all_designs],
  override_options: test_options,
)

test(
  'spec against PostgreSQL',
  files('../../scripts/compare-specs.sh'),
  args: ['12'],
  env: {'SPEC_BATCH': spec_batch.full_path()},
  depends: spec_batch,
  timeout: 600,
)
