# scripts/fuzz.sh builds these with libFuzzer. They are listed here so that lint knows their flags.
static_library(
  'fuzz_targets',
  files('csv.cpp', 'machine.cpp', 'migration.cpp', 'psql.cpp', 'samples.cpp', 'script.cpp', 'settings.cpp', 'spec.cpp', 'target.cpp', 'workload.cpp'),
  dependencies: [workload, sql],
  override_options: ['unity=off'],
  build_by_default: false,
)
