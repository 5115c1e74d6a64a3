workload = declare_dependency(dependencies: [config])
