engine = declare_dependency(
  link_with: static_library(
    'engine',
    files(
      'affinity.cpp',
      'manifest.cpp',
      'native/bench.cpp',
      'native/children.cpp',
      'native/inspector.cpp',
      'native/janitor.cpp',
      'native/placement.cpp',
      'native/postmaster.cpp',
      'native/room.cpp',
      'native/signals.cpp',
      'single_client.cpp',
    ),
    dependencies: [stats, segment, numa, spdlog],
  ),
  dependencies: [stats, segment, observe],
)

subdir('explorer')
subdir('model')
subdir('calibration')
