native_study = {'dependencies': [model, server, boost, json, nlopt], 'override_options': cold}
# For one that drives the kernel in virtual time. Only its own sources are compiled against the
# seam, so that native code may call it.
simulated_study = {'dependencies': [simulated_kernel, sql]}

studies = []
subdir('advise')
subdir('capture')
subdir('diagnose')
subdir('rehearse')
subdir('report')
subdir('sizing')
subdir('spec')
subdir('validate')

study = declare_dependency(link_with: studies, dependencies: [model, sql])
