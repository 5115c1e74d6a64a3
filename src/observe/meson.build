observe = declare_dependency(
  link_with: static_library('observe', files('blocking.cpp', 'recording.cpp'), dependencies: workload),
  dependencies: workload,
)
