# The programs find their examples by a relative path, so that an installed tree can be moved.
share_dir = get_option('datadir') / 'pgcontend'
share_from_bin = run_command(
  'realpath',
  ['--canonicalize-missing', '--no-symlinks', '--relative-to', get_option('prefix') / get_option('bindir')],
  get_option('prefix') / share_dir,
  check: true,
).stdout().strip()

tool = declare_dependency(
  link_with: static_library(
    'tool',
    files('common/command_line.cpp', 'common/installed_files.cpp', 'common/program.cpp', 'common/progress.cpp'),
    override_options: cold,
    cpp_args: '-DPGCONTEND_SHARE_FROM_BIN="@0@"'.format(share_from_bin),
    dependencies: [config, boost_options, spdlog],
  ),
  dependencies: [config],
)

pgcontend = executable(
  'pgcontend',
  files(
    'commands/advise.cpp',
    'commands/bench.cpp',
    'commands/calibrate.cpp',
    'commands/capture.cpp',
    'commands/check.cpp',
    'commands/diagnose.cpp',
    'commands/machines.cpp',
    'commands/main.cpp',
    'commands/preload.cpp',
    'commands/rehearse.cpp',
    'commands/report.cpp',
    'commands/run.cpp',
    'commands/run_options.cpp',
    'commands/settings.cpp',
    'commands/spec.cpp',
    'commands/curve_options.cpp',
'commands/validate.cpp',
  ),
  override_options: cold,
  dependencies: [tool, study, explorer, calibration, all_designs, boost],
  install: true,
)

pgcontend_stat = executable(
  'pgcontend-stat',
  files('stat/main.cpp'),
  dependencies: [tool, engine, native_designs],
  install: true,
)
