# The machine files are built in, so that the program needs nothing beside it.
fs = import('fs')
machine_files = []
built_in = ''
foreach name : ['amd', 'arm', 'epyc-96c', 'i5-4c', 'intel', 'xeon-16c', 'xeon-36c']
  path = '../../../conf/machines' / name + '.conf'
  machine_files += files(path)
  built_in += '{"@0@", R"machine(@1@)machine"},'.format(name, fs.read(path))
endforeach
built_in_machines = configure_file(
  input: 'built_in_machines.hpp.in',
  output: 'built_in_machines.hpp',
  configuration: {'MACHINES': built_in},
)

model = declare_dependency(
  link_with: static_library(
    'model',
    files(
      'catalog_loading.cpp',
      'cold_start.cpp',
      'instance.cpp',
      'interval.cpp',
      'line_names.cpp',
      'line_profiler.cpp',
      'lock_traffic.cpp',
      'sample.cpp',
      'machine.cpp',
      'machine_table.cpp',
      'model.cpp',
      'modelled_cluster.cpp',
      'modelled_machine.cpp',
      'modelled_server.cpp',
      'prepared_curve.cpp',
      'processors.cpp',
      'quiet_time.cpp',
      'race.cpp',
      'simulation.cpp',
      'stopping_rule.cpp',
      'topology.cpp',
      'unknowns.cpp',
    ),
    built_in_machines,
    dependencies: [simulated_kernel, engine],
  ),
  dependencies: [engine],
)
