config = declare_dependency(include_directories: includes, dependencies: [fmt])
